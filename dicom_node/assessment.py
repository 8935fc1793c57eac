"""From what was measured and what else is known to risks, scores and changes. It needs no images."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from pydicom import Dataset

from analysis.regions.names import Region
from analysis.series.acquisition import age_in_years, years_between
from dicom_node.clinical.dossier import Dossier, Prior
from dicom_node.clinical.subject import person_in, scan_time
from dicom_node.config import Clinical
from dicom_node.results.result import ORGANS, Change, Chart, Result, exam_name
from models.bundle import Bundle
from models.clinical.baseline import Baseline, values_at
from models.clinical.facts import FACTS
from models.clinical.matching import Patient
from models.clinical.scores import clinical_scores
from models.recipes import RECIPES
from models.recipes.he import HE
from models.risk import Risk
from models.scoring import is_meant_for, score, without_model


def assess(
    result: Result,
    header: Dataset,
    models: Sequence[Bundle],
    indications: Mapping[str, str],
    dossier: Dossier,
    settings: Clinical,
) -> Result:
    """`result` with its conclusions drawn, or drawn again, by those of `models` whose features it holds."""
    if result.failure:
        return result
    patient = _patient(header, dossier, settings)
    age = result.findings.acquisition.age if result.findings else age_in_years(header)
    known, refusals = _baseline(result.scanned, age, patient, dossier, settings)
    risks = _risks(result, models, indications, known)
    scores = clinical_scores(known)
    used = set[str]().union(*(risk.inputs for risk in risks), *(one.inputs for one in scores))
    values = tuple(known.values[name] for name in FACTS if name in used)
    chart = Chart(values=values, scores=tuple(scores), refusals=tuple(refusals))
    concluded = result.but(risks=risks, chart=chart)
    priors = (prior for prior in dossier.priors if patient.is_(prior.person))
    change = next(filter(None, (_change(prior, concluded) for prior in priors)), None)
    return concluded.but(change=change)


def confirmed_models(
    models: Sequence[Bundle],
    header: Dataset,
    indications: Mapping[str, str],
    dossier: Dossier,
    settings: Clinical,
) -> list[Bundle]:
    """Those that are meant for the patient of this header."""
    patient = _patient(header, dossier, settings)
    known, _ = _baseline(scan_time(header), age_in_years(header), patient, dossier, settings)
    return [model for model in models if is_meant_for(model, indications.get(model.recipe), known)]


def _patient(header: Dataset, dossier: Dossier, settings: Clinical) -> Patient:
    person = person_in(header)
    own = (person.issuer,) if dossier.named_by_operator and person.issuer else ()
    return Patient.of(person, dossier.merges, settings.own_issuers + own)


def _baseline(
    scanned: datetime | None, age: int | None, patient: Patient, dossier: Dossier, settings: Clinical
) -> tuple[Baseline, list[str]]:
    person, observations, refusals = patient.share_of(dossier.entries)
    if scanned is None:
        return Baseline(age=age), ["the study has no date"] * bool(observations)
    if person.born and person.born <= scanned.date():
        # Whichever source says that the patient is a child must win.
        by_birth = years_between(person.born, scanned.date())
        age = by_birth if age is None else min(age, by_birth)
    values = values_at(scanned, observations, settings.window_of)
    return Baseline(scanned, age, person.sex, values), refusals


def _risks(
    result: Result, models: Sequence[Bundle], indications: Mapping[str, str], known: Baseline
) -> tuple[Risk, ...]:
    risks = {name: without_model(RECIPES[name], why) for name, why in result.obstacles.items()}
    for model in models:
        if model.name in result.features and (exam := result.exam(exam_name(model.about))):
            features, vouched = result.features[model.name], indications.get(model.recipe)
            risks[model.recipe] = score(model, exam.findings, features, vouched, known)
    for old in result.risks:
        gone = without_model(RECIPES[old.recipe], "the site has withdrawn the model") if old.model else old
        risks.setdefault(old.recipe, gone)
    # A site that runs only other models need not hear of this one.
    if result.exam(ORGANS) and not risks:
        risks[HE.name] = without_model(HE)
    return tuple(risks[name] for name in RECIPES if name in risks)


def _change(prior: Prior, now: Result) -> Change | None:
    then = prior.result
    if not (then.scanned and now.scanned and then.scanned < now.scanned) or then.test_only > now.test_only:
        return None
    whole = [
        {m.region: m.volume_ml for m in one.measurements if not (m.partial or m.implausible)}
        for one in (then, now)
    ]
    volumes = {region: volume for region, volume in whole[0].items() if region in whole[1]}
    origins = {one.findings.origin for one in (then, now) if one.findings}
    scored = {(risk.model.name, risk.predictor) for risk in now.risks if risk.model and risk.predictor}
    risks = {
        risk.recipe: risk.probability
        for risk in then.risks
        if risk.model and risk.probability is not None and (risk.model.name, risk.predictor) in scored
    }
    return (
        Change(scanned=then.scanned, volumes_ml=volumes, probabilities=risks, other_weights=len(origins) > 1)
        if volumes.keys() & {Region.LIVER, Region.SPLEEN}
        else None
    )
