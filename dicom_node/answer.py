"""Answering one study: analyse it, score it, and write the result objects."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pydicom import Dataset

from analysis.corrections import corrections_among
from analysis.errors import Declined
from analysis.findings import Method
from analysis.outliners import Outliner
from analysis.phases.study import NoAbdomen, OnlyUnenhanced, PhasesMissing
from analysis.protocol import UNENHANCED_ABDOMEN
from analysis.seg_files import is_drawn_on
from analysis.series.files import Instance, Series, find_series, is_image, read_instance, text
from analysis.series.grouping import one_patient
from analysis.stopwatch import Step, Stopwatch
from analysis.verdicts import Earlier
from dicom_node.assessment import assess, confirmed_models
from dicom_node.config import Config
from dicom_node.drafting import draft_result, series_notes
from dicom_node.pipeline import Analysis, Order, analyse
from dicom_node.request import Outcome, Request
from dicom_node.results.files import write_result
from dicom_node.results.result import ORGANS, Result, exam_name
from dicom_node.results.written import CORRECTION_FILES
from models.bundle import Bundle


def answer_study(request: Request, config: Config, outliner: Outliner, now: datetime) -> Outcome:
    watch, previous = Stopwatch(), request.previous
    if previous and previous.retracted and not request.afresh:  # only an operator lifts a retraction
        return Outcome((previous.series,))
    try:
        outcome = _answer(request, config, outliner, now, watch)
    except Declined as reason:
        outcome = Outcome(declined=str(reason))
    watch.lap(Step.WRITING if outcome.result else Step.READING)
    return replace(outcome, seconds=watch.seconds)


def _answer(request: Request, config: Config, outliner: Outliner, now: datetime, watch: Stopwatch) -> Outcome:
    study, previous = find_series(request.images), request.previous
    corrected = corrections_among(instance for series in study for instance in series.instances)
    if previous and request.purged and _lacks_images(study, corrected, previous):
        return Outcome((previous.series,), lacks_images=True)
    kept = filter(None, map(read_instance, request.kept.glob(CORRECTION_FILES))) if request.kept else ()
    corrected = corrections_among([*kept, *corrected])

    headers = [s.header for s in one_patient(study, request.patient_id) if is_image(s.header)]
    considered = _siblings(request, headers, config)
    models = [model for model in request.models if not model.about.has_own_exam]
    models += [
        m for m in considered if any(text(h, "Modality") == m.about.protocol.modality for h in headers)
    ]
    orders = _orders(request, models)
    given_up = [name for name in orders if request.organs_only and name != ORGANS]
    tried = {name: order for name, order in orders.items() if name not in given_up}
    analysis = analyse(study, config, outliner, tried, request.patient_id, corrected, watch)
    analysis.refusals |= dict.fromkeys(given_up, Declined("its analysis failed; the node's log says how"))
    reasons = "; ".join(dict.fromkeys(map(str, analysis.refusals.values())))
    awaited = _set_aside_lacking_phases(analysis, request)
    outcome = Outcome(
        series_notes(analysis),
        considered=tuple(model.recipe for model in considered if model.recipe not in awaited),
        awaits_phases=bool(awaited),
    )
    drafted = draft_result(request, analysis, models, outliner, now)
    if drafted is None:
        return replace(outcome, declined="the other phases may yet come" if awaited else reasons)

    measured, source = drafted
    header = source.header
    result = assess(
        measured, header, (*request.standing, *models), request.indications, request.dossier, config.clinical
    )
    result = result.succeeding(previous, now).sealed(repr(config.report))
    others = (
        note for note in outcome.series if (note.uid, note.use) != (result.series.uid, result.series.use)
    )
    outcome = replace(outcome, series=(result.series, *others), unapplied=result.unapplied)
    if previous and previous.substance == result.substance:
        return outcome
    if request.kept and any(map(result.keeps, result.exams)):
        source = source.with_stored(request.kept, result)
    written = write_result(result, source, request.out, config, to_keep=request.to_keep)
    return replace(outcome, result=result, written=tuple(written))


def _siblings(request: Request, headers: Sequence[Dataset], config: Config) -> list[Bundle]:
    """The models with an examination of their own that are meant for this patient, or have run on this study."""
    if not headers:
        return []
    meant = confirmed_models(
        request.models, headers[0], request.indications, request.dossier, config.clinical
    )
    ran = {risk.recipe for risk in request.previous.risks} if request.previous else set()
    by_recipe = {model.recipe: model for model in (*request.standing, *request.models)}
    return [m for m in by_recipe.values() if m.about.has_own_exam and (m in meant or m.recipe in ran)]


def _orders(request: Request, models: Sequence[Bundle]) -> dict[str, Order]:
    def earlier(name: str) -> Earlier | None:
        if not (request.previous and (exam := request.previous.exam(name))):
            return None
        return Earlier(
            exam.series.uid, "" if request.afresh else exam.digest, exam.findings, exam.corrections
        )

    def wanted(name: str) -> dict[Method, set[str]]:
        by_method: dict[Method, set[str]] = {}
        for model in (model for model in models if exam_name(model.about) == name):
            by_method.setdefault(model.method, set()).update(model.features)
        return by_method

    protocols = {ORGANS: UNENHANCED_ABDOMEN} | {
        exam_name(model.about): model.about.protocol for model in models
    }
    return {
        name: Order(protocol, wanted(name), earlier(name), request.drawn)
        for name, protocol in protocols.items()
    }


def _set_aside_lacking_phases(analysis: Analysis, request: Request) -> list[str]:
    """Leave out the models that the study was never meant for, and return those whose phases may yet come."""
    had = {risk.recipe for risk in request.previous.risks} if request.previous else set()
    lacking = {
        n: why for n, why in analysis.refusals.items() if isinstance(why, PhasesMissing) and n not in had
    }
    beside_the_point = [
        name
        for name, why in lacking.items()
        if isinstance(why, NoAbdomen) or (isinstance(why, OnlyUnenhanced) and name not in request.indications)
    ]
    awaited = [name for name in lacking if request.may_wait and name not in beside_the_point]
    for name in (*beside_the_point, *awaited):
        del analysis.refusals[name]
    return awaited


def _lacks_images(study: list[Series], corrected: list[Instance], previous: Result) -> bool:
    return any(
        sum(len(series.instances) for series in study if series.uid == exam.series.uid) < exam.series.images
        and any(is_drawn_on(one.header, exam.series.uid) for one in corrected)
        for exam in previous.exams
    )
