"""From an analysis, and what still stands of the result before, to a result that has yet to be scored."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from analysis.choice import damaged
from analysis.errors import Declined
from analysis.findings import SUPPLIED, Origin
from analysis.outliners import NetworkOutliner, Outliner
from analysis.phases.stacked import liver_slices
from analysis.series.acquisition import is_phantom
from analysis.series.files import IMAGE_CLASSES, Series, text
from analysis.verdicts import Answered, Damaged, Examined
from dicom_node.clinical.subject import scan_time
from dicom_node.pipeline import Analysis
from dicom_node.request import Request
from dicom_node.results.identity import SOFTWARE
from dicom_node.results.result import ORGANS, Exam, Result, SeriesNote, exam_name
from dicom_node.results.source import Source
from models.bundle import Bundle
from models.recipes import RECIPES


def draft_result(
    request: Request, analysis: Analysis, models: Sequence[Bundle], outliner: Outliner, now: datetime
) -> tuple[Result, Source] | None:
    """None if there is nothing to say about the study."""
    previous, notes = request.previous, series_notes(analysis)
    standing = _standing_exams(request, analysis, notes)
    fresh = {n: v for n, v in analysis.verdicts.items() if isinstance(v, Examined) and n not in standing}
    supplied = not isinstance(outliner, NetworkOutliner)
    exams = standing | {name: _exam(name, examined, analysis, supplied) for name, examined in fresh.items()}
    damage = None if ORGANS in exams else _damage(analysis, previous)
    obstacles = {name: str(why) for name, why in analysis.refusals.items() if name not in (ORGANS, *exams)}
    images = [
        s for s in (*analysis.uses, *analysis.passed_over) if s.header.get("SOPClassUID") in IMAGE_CLASSES
    ]
    if not images or not (exams or damage or obstacles):
        return None
    # What was measured before is filed under the patient of that time, which stray images must not change.
    if previous and not fresh and (request.purged and exams.keys() == {exam.name for exam in previous.exams}):
        return previous, Source.stored(request.kept, previous) if request.kept else Source.bare(images[0])

    lead = damage.series if damage and not exams else images[0]
    source = Source.of(fresh) if fresh else Source.bare(lead)
    ordered = tuple(sorted(exams.values(), key=lambda exam: (exam.name != ORGANS, exam.name)))
    first = ordered[0].series if ordered else _note(lead, analysis)
    features = {
        m.name: _features(m, analysis, fresh[name]) for m in models if (name := exam_name(m.about)) in fresh
    }
    for risk in previous.risks if previous else ():
        if previous and risk.model and exam_name(RECIPES[risk.recipe]) in standing:
            features[risk.model.name] = previous.features[risk.model.name]
    if damage and exams:
        why = f"the unenhanced series could not be analysed, because {damage.reason}"
        obstacles |= {model.recipe: why for model in models if exam_name(model.about) == ORGANS}
    refusals = (v.corrections.refusal for v in analysis.verdicts.values() if not isinstance(v, Damaged))
    marks = [
        is_phantom(source.header),
        outliner.origin.test_only,
        *(e.findings.origin.test_only for e in ordered),
    ]
    marks += [
        m.test_only
        for m in (*request.standing, *models)
        if m.name in features or m.recipe in obstacles or not exams
    ]
    result = Result(
        version=1,
        created=now,
        replaces=None,
        test_only=any(marks),
        software=previous.software if previous and not fresh else SOFTWARE,
        study_uid=text(source.header, "StudyInstanceUID"),
        scanned=scan_time(source.header),
        digest="" if exams else (damage or damaged(lead, lead.header, "")).digest,
        series=first,
        other_series=tuple(note for note in notes if (note.uid, note.reason) != (first.uid, first.reason)),
        failure=damage.reason if damage and not exams else None,
        exams=ordered,
        obstacles={} if damage and not exams else dict(sorted(obstacles.items())),
        risks=tuple(
            r
            for r in previous.risks
            if exam_name(RECIPES[r.recipe]) in standing and (r.model or not (fresh or obstacles))
        )
        if previous
        else (),
        unapplied=next(filter(None, refusals), None),
        features=dict(sorted(features.items())),
    )
    return result, source


def _standing_exams(request: Request, analysis: Analysis, notes: Sequence[SeriesNote]) -> dict[str, Exam]:
    """Those of the result before that this analysis leaves as they are."""
    standing = {}
    for old in request.previous.exams if request.previous else ():
        verdict = analysis.verdicts.get(old.name)
        new = verdict if isinstance(verdict, Examined) else None
        # A viewer may save the outlines again without a change.
        same = new and not request.afresh and (new.digest, new.findings) == (old.digest, old.findings)
        # Once its images are deleted, an examination is replaced only if they come back whole, or by a sounder one.
        back = any(note.uid == old.series.uid and note.images >= old.series.images for note in notes)
        sounder = new and old.findings.faults and not new.findings.faults
        if isinstance(verdict, Answered) or same or (request.purged and not (back or sounder)):
            standing[old.name] = old
    return standing


def _damage(analysis: Analysis, previous: Result | None) -> Damaged | None:
    """A result that was sent must not be left standing once its series turns out to be unsuitable."""
    if isinstance(verdict := analysis.verdicts.get(ORGANS), Damaged):
        return verdict
    images = [series for series in analysis.passed_over if series.header.get("SOPClassUID") in IMAGE_CLASSES]
    if not (images and previous and (previous.exam(ORGANS) or previous.failure)):
        return None
    series = next((series for series in images if series.uid == previous.series.uid), images[0])
    return damaged(series, series.header, analysis.passed_over[series])


def _exam(name: str, examined: Examined, analysis: Analysis, supplied: bool) -> Exam:
    return Exam(
        name=name,
        series=_note(examined.series, analysis),
        digest=examined.digest,
        corrections=examined.corrections.digest,
        outlined_by=_outlined_by(examined.findings.origin, supplied),
        masks_supplied=supplied,
        findings=examined.findings,
    )


def _features(model: Bundle, analysis: Analysis, examined: Examined) -> dict[str, float]:
    measured = analysis.features[exam_name(model.about)][model.method]
    features = {name: measured[name] for name in model.features if name in measured}
    for rater in (rater for rater in model.raters if rater.learned):
        with suppress(Declined):  # the score is then withheld, for lack of them
            features |= rater.look(liver_slices(examined), model.file)
    return features


def series_notes(analysis: Analysis) -> tuple[SeriesNote, ...]:
    """Those that were used come first."""
    unique = {
        (one.instances[0].path, len(one.instances)): one for one in (*analysis.passed_over, *analysis.uses)
    }
    return tuple(
        sorted((_note(one, analysis) for one in unique.values()), key=lambda note: note.reason is not None)
    )


def _note(series: Series, analysis: Analysis) -> SeriesNote:
    use = analysis.uses.get(series)
    return SeriesNote(
        uid=series.uid,
        number=series.number,
        description=" ".join(text(series.header, "SeriesDescription").split())[:64],
        images=len(series.instances),
        use=use,
        reason=None if use else analysis.passed_over[series],
    )


def _outlined_by(origin: Origin, supplied: bool) -> str:
    weights = f"{'test' if origin.test_only else 'TotalSegmentator'} weights {origin.weights}"
    if not supplied:
        return weights
    return "supplied masks" if origin.weights == SUPPLIED else f"supplied masks, from {weights}"
