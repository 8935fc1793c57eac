"""Answering one study: analyse it, score it, and write the result objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from analysis.choice import damaged
from analysis.corrections import corrections_among
from analysis.errors import Declined
from analysis.findings import SUPPLIED, Method
from analysis.outliners import NetworkOutliner, Outliner
from analysis.series.acquisition import is_phantom
from analysis.series.files import CT_CLASSES, Instance, Series, find_series, read_instance, text
from analysis.stopwatch import Step, Stopwatch
from analysis.supplied import is_drawn_on
from analysis.verdicts import Answered, Damaged, Earlier, Examined
from dicom_node.assessment import assess
from dicom_node.clinical.subject import scan_time
from dicom_node.config import Config
from dicom_node.pipeline import Analysis, analyse
from dicom_node.request import Outcome, Request
from dicom_node.results.files import write_result
from dicom_node.results.identity import SOFTWARE
from dicom_node.results.result import Result, SeriesNote
from dicom_node.results.source import Source
from dicom_node.results.written import CORRECTION_FILES
from models.bundle import Bundle


def answer_study(request: Request, config: Config, outliner: Outliner, now: datetime) -> Outcome:
    watch = Stopwatch()
    outcome = _answer(request, config, outliner, now, watch)
    watch.lap(Step.WRITING if outcome.result else Step.READING)
    return replace(outcome, seconds=watch.seconds)


def _answer(request: Request, config: Config, outliner: Outliner, now: datetime, watch: Stopwatch) -> Outcome:
    previous = request.previous
    if previous and previous.retracted and not request.afresh:  # only an operator lifts a retraction
        return Outcome((previous.series,))
    afresh, earlier = request.afresh, None
    if previous and previous.findings:
        earlier = Earlier(
            previous.series.uid, "" if afresh else previous.digest, previous.findings, previous.corrections
        )
    try:
        study = find_series(request.images)
        corrected = corrections_among(instance for series in study for instance in series.instances)
        if (
            previous
            and previous.findings
            and request.purged
            and _lacks_images(study, corrected, previous.series)
        ):
            return Outcome((previous.series,), lacks_images=True)
        kept = filter(None, map(read_instance, request.kept.glob(CORRECTION_FILES))) if request.kept else ()
        corrected = corrections_among([*kept, *corrected])
        analysis = analyse(
            study, config, outliner, _wanted(request.models), request.patient_id, earlier, corrected, watch
        )
    except Declined as reason:
        return Outcome(declined=str(reason))

    passed_over = analysis.choice.passed_over
    chosen = analysis.choice.chosen or _withdrawal(passed_over, previous)
    others = tuple(_note(s, why) for s, why in passed_over.items() if not chosen or s is not chosen.series)
    if chosen is None:
        return Outcome(others, declined=analysis.refusal)
    notes = (_note(chosen.series), *others)
    unapplied = None if isinstance(chosen, Damaged) else chosen.corrections.refusal
    found = chosen.findings if isinstance(chosen, Examined) else None
    # A viewer may save the outlines again without a change.
    if isinstance(chosen, Answered) or (
        previous and (previous.digest, previous.findings) == (chosen.digest, found) and not afresh
    ):
        return Outcome(notes, unapplied=unapplied)
    watch.lap(Step.MEASURING)
    measured = _result(request, analysis, chosen, notes, outliner, now).model_copy(
        update={"unapplied": unapplied}
    )
    result = assess(
        measured, chosen.header, request.models, request.indications, request.dossier, config.clinical
    )
    result = result.succeeding(previous, now).sealed(repr(config.report))
    if previous and (
        previous.substance == result.substance or (request.purged and _outlasts(previous, result, notes))
    ):
        return Outcome((previous.series, *(note for note in others if note.uid != previous.series.uid)))
    written = write_result(result, Source.of(chosen), request.out, config, to_keep=request.to_keep)
    return Outcome(notes, result, tuple(written), unapplied=unapplied)


def _lacks_images(study: list[Series], corrected: list[Instance], answered: SeriesNote) -> bool:
    here = sum(len(series.instances) for series in study if series.uid == answered.uid)
    return here < answered.images and any(is_drawn_on(one.header, answered.uid) for one in corrected)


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
    models, features = request.models, {}
    for model in models if isinstance(chosen, Examined) else ():
        measured = analysis.features[model.method]
        features[model.name] = {name: measured[name] for name in model.features if name in measured}
    return Result(
        version=1,
        created=now,
        replaces=None,
        test_only=outliner.origin.test_only or is_phantom(chosen.header) or any(m.test_only for m in models),
        software=SOFTWARE,
        outlined_by=_outlined_by(outliner),
        study_uid=text(chosen.header, "StudyInstanceUID"),
        scanned=scan_time(chosen.header),
        masks_supplied=not isinstance(outliner, NetworkOutliner),
        digest=chosen.digest,
        corrections=chosen.corrections.digest if isinstance(chosen, Examined) else "",
        series=notes[0],
        passed_over=notes[1:],
        failure=chosen.reason if isinstance(chosen, Damaged) else None,
        findings=chosen.findings if isinstance(chosen, Examined) else None,
        features=features,
    )


def _outlined_by(outliner: Outliner) -> str:
    origin = outliner.origin
    weights = f"{'test' if origin.test_only else 'TotalSegmentator'} weights {origin.weights}"
    if isinstance(outliner, NetworkOutliner):
        return weights
    return "supplied masks" if origin.weights == SUPPLIED else f"supplied masks, from {weights}"
