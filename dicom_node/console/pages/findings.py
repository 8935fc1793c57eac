"""The form for a study's indications and findings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import Response

from dicom_node.console.access import Number, Operator, Visit
from dicom_node.operations.findings import ENTERABLE, enter_findings, statement_of
from dicom_node.results.result import Result
from dicom_node.store.overview import show_job
from models.bundle import Bundle
from models.clinical.criteria import facts_in
from models.clinical.facts import Fact
from models.clinical.scores import CHILD_PUGH_INPUTS
from models.recipes import RECIPES

router = APIRouter(prefix="/studies/{job}")


@dataclass(frozen=True)
class FindingsForm:
    """`populations` is by recipe, and `filled` holds each field's value as the browser would send it."""

    stamp: str
    populations: dict[str, str]
    facts: dict[str, Fact]
    filled: Mapping[str, str]


def findings_form(
    visit: Visit, job: int, result: Result | None, active: Sequence[Bundle]
) -> FindingsForm | None:
    """It asks only what the scores and the models in use can take, and what has been entered."""
    further = any(model.about.has_own_exam for model in active)
    if not (result or further) or (said := statement_of(visit.store, job)) is None:
        return None
    populations = {name: RECIPES[name].population for name in said.indications}
    populations |= {model.recipe: model.population for model in active}
    populations |= {risk.recipe: risk.population for risk in (result.risks if result else ())}
    wanted = {*said.findings, *CHILD_PUGH_INPUTS, "dialysis"}
    wanted |= {name for recipe in populations for name in RECIPES[recipe].clinical}
    wanted |= facts_in(criterion for model in active for criterion in model.criteria)
    filled = {f"indication-{name}": "on" for name in said.indications} | {
        n: f"{v:g}" for n, v in said.findings.items()
    }
    # A form that was refused comes back as it was, unless it was out of date.
    draft = visit.session.drafts.pop(job, {})
    facts = {name: fact for name, fact in ENTERABLE.items() if name in wanted}
    return FindingsForm(said.stamp, populations, facts, draft if draft.get("stamp") == said.stamp else filled)


@router.post("/findings")
def findings(job: Number, visit: Operator) -> Response:
    def work() -> str:
        show_job(visit.store.database, job)
        indicated = [name for name in RECIPES if f"indication-{name}" in form]
        stated = {name: form[name] for name in ENTERABLE if name in form}
        enter_findings(visit.store, job, form.get("stamp", ""), indicated, stated, visit.actor)
        del visit.session.drafts[job]
        fate = "is made, but not sent in shadow mode" if visit.store.config.shadow else "goes out now"
        return f"Saved. If that changes the report, a new version {fate}."

    form = visit.session.drafts[job] = visit.form
    return visit.act(f"/studies/{job}", work)
