"""Answering one study: analyse it, score it, and write the result objects."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from analysis.choice import damaged
from analysis.errors import Declined
from analysis.findings import SUPPLIED, Method
from analysis.outliners import NetworkOutliner, Outliner
from analysis.series.acquisition import is_phantom
from analysis.series.files import CT_CLASSES, Series, text
from analysis.verdicts import Answered, Damaged, Earlier, Examined
from dicom_node import __version__
from dicom_node.config import Config
from dicom_node.pipeline import Analysis, analyse
from dicom_node.request import Outcome, Request
from dicom_node.results.files import write_result
from dicom_node.results.identity import PRODUCT
from dicom_node.results.result import Result, SeriesNote
from models.bundle import Bundle
from models.recipes.he import HE
from models.scoring import score, without_model


def answer_study(request: Request, config: Config, outliner: Outliner, now: datetime) -> Outcome:
    previous = request.previous
    if previous and previous.retracted and not request.afresh:  # only an operator lifts a retraction
        return Outcome((previous.series,))
    # The same images can come to another result when an operator asks, or the indication is now confirmed.
    risks = previous.risks if previous else ()
    afresh = request.afresh or any(
        r.model and not r.indication and r.recipe in request.indications for r in risks
    )
    earlier = None
    if previous and previous.findings:
        earlier = Earlier(previous.series.uid, "" if afresh else previous.digest, previous.findings)
    try:
        analysis = analyse(
            request.images, config, outliner, _wanted(request.models), request.patient_id, earlier
        )
    except Declined as reason:
        return Outcome(declined=str(reason))

    passed_over = analysis.choice.passed_over
    chosen = analysis.choice.chosen or _withdrawal(passed_over, previous)
    others = tuple(_note(s, why) for s, why in passed_over.items() if not chosen or s is not chosen.series)
    if chosen is None:
        return Outcome(others, declined=analysis.refusal)
    notes = (_note(chosen.series), *others)
    if isinstance(chosen, Answered) or (previous and previous.digest == chosen.digest and not afresh):
        return Outcome(notes)
    result = _result(request, analysis, chosen, notes, outliner, now).sealed(repr(config.report))
    if previous and (
        previous.substance == result.substance or (request.purged and _outlasts(previous, result, notes))
    ):
        return Outcome((previous.series, *(note for note in others if note.uid != previous.series.uid)))
    return Outcome(notes, result, tuple(write_result(result, chosen, request.out, config)))


def _outlasts(previous: Result, result: Result, notes: Sequence[SeriesNote]) -> bool:
    """Once its images are deleted, a result is replaced only if they come back whole, or by a sounder one."""
    if any(note.uid == previous.series.uid and note.images >= previous.series.images for note in notes):
        return False
    sound_before, sound_now = (bool(one.findings and not one.findings.faults) for one in (previous, result))
    return sound_before or not sound_now


def _withdrawal(passed_over: Mapping[Series, str], previous: Result | None) -> Damaged | None:
    """A result that was sent must not be left standing once its series turns out to be unsuitable."""
    images = [series for series in passed_over if series.header.get("SOPClassUID") in CT_CLASSES]
    if previous is None or not images:
        return None
    series = next((series for series in images if series.uid == previous.series.uid), images[0])
    return damaged(series, series.header, passed_over[series])


def _wanted(models: Sequence[Bundle]) -> dict[Method, set[str]]:
    wanted: dict[Method, set[str]] = {}
    for model in models:
        wanted.setdefault(model.method, set()).update(model.features)
    return wanted


def _note(series: Series, reason: str | None = None) -> SeriesNote:
    return SeriesNote(
        uid=series.uid,
        number=series.number,
        description=" ".join(text(series.header, "SeriesDescription").split())[:64],
        images=len(series.instances),
        reason=reason,
    )


def _result(
    request: Request,
    analysis: Analysis,
    chosen: Examined | Damaged,
    notes: tuple[SeriesNote, ...],
    outliner: Outliner,
    now: datetime,
) -> Result:
    previous, models = request.previous, request.models
    risks, features = [], {}
    if isinstance(chosen, Examined):
        for model in models:
            measured = analysis.features[model.method]
            features[model.name] = {name: measured[name] for name in model.features if name in measured}
            risks.append(score(model, chosen.findings, measured, request.indications.get(model.recipe)))
        risks = risks or [without_model(HE)]
    return Result(
        version=request.version,
        created=now,
        replaces=previous and previous.as_predecessor(),
        test_only=outliner.origin.test_only or is_phantom(chosen.header) or any(m.test_only for m in models),
        software=f"{PRODUCT} {__version__}",
        outlined_by=_outlined_by(outliner),
        study_uid=text(chosen.header, "StudyInstanceUID"),
        masks_supplied=not isinstance(outliner, NetworkOutliner),
        digest=chosen.digest,
        series=notes[0],
        passed_over=notes[1:],
        failure=chosen.reason if isinstance(chosen, Damaged) else None,
        findings=chosen.findings if isinstance(chosen, Examined) else None,
        risks=tuple(risks),
        features=features,
    )


def _outlined_by(outliner: Outliner) -> str:
    origin = outliner.origin
    weights = f"{'test' if origin.test_only else 'TotalSegmentator'} weights {origin.weights}"
    if isinstance(outliner, NetworkOutliner):
        return weights
    return "supplied masks" if origin.weights == SUPPLIED else f"supplied masks, from {weights}"
