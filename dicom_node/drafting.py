"""From an analysis, and what still stands of the result before, to a result that has yet to be scored."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from analysis.choice import damaged
from analysis.errors import Declined
from analysis.findings import SUPPLIED, Origin
from analysis.outliners import NetworkOutliner, Outliner
from analysis.phases.stacked import liver_slices
from analysis.series.acquisition import is_phantom
from analysis.series.files import Series, is_image, text
from analysis.verdicts import Answered, Damaged, Examined
from dicom_node.clinical.subject import scan_time
from dicom_node.pipeline import Analysis
from dicom_node.request import Request
from dicom_node.results.identity import SOFTWARE
from dicom_node.results.result import ORGANS, Exam, Result, SeriesNote, exam_name
from dicom_node.results.source import Source
from models.bundle import Bundle
from models.recipes import RECIPES

Draft = tuple[Result, Source]


def draft_result(
    request: Request, analysis: Analysis, models: Sequence[Bundle], outliner: Outliner, now: datetime
) -> Draft | None:
    """None if there is nothing to say about the study.

    Each examination either stands from the result before, or is fresh from this analysis.
    """
    images = _of_images([*analysis.uses, *analysis.passed_over])
    if not images:
        return None
    previous, standing = request.previous, _standing_exams(request, analysis)
    fresh = {
        name: verdict
        for name, verdict in analysis.verdicts.items()
        if isinstance(verdict, Examined) and name not in standing
    }
    names = {*standing, *fresh}
    damage = None if ORGANS in names else _damage(analysis, previous)
    obstacles = _obstacles(analysis, names, damage, models)
    if not (names or damage or obstacles):
        return None
    # What was measured before is filed under the patient of that time, which stray images must not change.
    if previous and request.purged and not fresh and len(standing) == len(previous.exams):
        return previous, Source.stored(request.kept, previous) if request.kept else Source.bare(images[0])

    if names:
        source = Source.of(fresh) if fresh else Source.bare(images[0])
        exams = [*standing.values(), *(_exam(name, one, analysis, outliner) for name, one in fresh.items())]
        exams.sort(key=lambda exam: (exam.name != ORGANS, exam.name))
        result = _blank(exams[0].series, source, analysis, now).but(
            exams=tuple(exams), obstacles=obstacles, features=_fresh_features(models, analysis, fresh)
        )
    else:
        result, source = _unmeasured(images[0], damage, obstacles, analysis, now)
    if previous:
        result = _carried_over(previous, result, standing)
    result = result.but(test_only=_is_test(result, source, outliner, (*request.standing, *models)))
    return result, source


def _blank(series: SeriesNote, source: Source, analysis: Analysis, now: datetime) -> Result:
    """A result about `series` that has no content yet."""
    others = (n for n in series_notes(analysis) if (n.uid, n.reason) != (series.uid, series.reason))
    refusals = (v.corrections.refusal for v in analysis.verdicts.values() if not isinstance(v, Damaged))
    return Result(
        version=1,
        created=now,
        replaces=None,
        test_only=False,
        software=SOFTWARE,
        study_uid=text(source.header, "StudyInstanceUID"),
        scanned=scan_time(source.header),
        series=series,
        other_series=tuple(others),
        unapplied=next(filter(None, refusals), None),
    )


def _unmeasured(
    first: Series, damage: Damaged | None, obstacles: dict[str, str], analysis: Analysis, now: datetime
) -> Draft:
    """A result that only says why: by the damage to the unenhanced series, or else by each model's obstacle."""
    series = damage.series if damage else first
    source = Source.bare(series)
    blank = _blank(_note(series, analysis), source, analysis, now)
    if damage:
        return blank.but(digest=damage.digest, failure=damage.reason), source
    return blank.but(digest=damaged(series, series.header, "").digest, obstacles=obstacles), source


def _obstacles(
    analysis: Analysis, examined: Collection[str], damage: Damaged | None, models: Sequence[Bundle]
) -> dict[str, str]:
    """Why a recipe has nothing to score."""
    found = {name: str(why) for name, why in analysis.refusals.items() if name not in (ORGANS, *examined)}
    if damage:
        why = f"the unenhanced series could not be analysed, because {damage.reason}"
        found |= {model.recipe: why for model in models if not model.about.has_own_exam}
    return dict(sorted(found.items()))


def _carried_over(previous: Result, result: Result, standing: Collection[str]) -> Result:
    """`result` with the features and risks that belong to its standing examinations."""
    measures_anew = len(result.exams) > len(standing)
    risks = [risk for risk in previous.risks if exam_name(RECIPES[risk.recipe]) in standing]
    if measures_anew or result.obstacles:  # a mere reason for having no risk is then found anew
        risks = [risk for risk in risks if risk.model]
    kept = {risk.model.name: previous.features[risk.model.name] for risk in risks if risk.model}
    return result.but(
        risks=tuple(risks),
        features=dict(sorted((result.features | kept).items())),
        software=result.software if measures_anew else previous.software,
    )


def _is_test(result: Result, source: Source, outliner: Outliner, models: Iterable[Bundle]) -> bool:
    if result.exams:  # otherwise the result stands in for what each of the models would have said
        models = (m for m in models if m.name in result.features or m.recipe in result.obstacles)
    return (
        is_phantom(source.header)
        or outliner.origin.test_only
        or any(exam.findings.origin.test_only for exam in result.exams)
        or any(model.test_only for model in models)
    )


def _standing_exams(request: Request, analysis: Analysis) -> dict[str, Exam]:
    """Those of the result before that this analysis leaves as they are."""
    exams = request.previous.exams if request.previous else ()
    return {exam.name: exam for exam in exams if _stands(exam, request, analysis)}


def _stands(old: Exam, request: Request, analysis: Analysis) -> bool:
    verdict = analysis.verdicts.get(old.name)
    if isinstance(verdict, Answered):
        return True
    if isinstance(verdict, Examined):
        # A viewer may save the outlines again without a change.
        if (verdict.digest, verdict.findings) == (old.digest, old.findings) and not request.afresh:
            return True
        if old.findings.faults and not verdict.findings.faults:
            return False
    # Once its images are deleted, only a sounder examination replaces it, or their coming back whole.
    back = any(n.uid == old.series.uid and n.images >= old.series.images for n in series_notes(analysis))
    return request.purged and not back


def _damage(analysis: Analysis, previous: Result | None) -> Damaged | None:
    """A result that was sent must not be left standing once its series turns out to be unsuitable."""
    if isinstance(verdict := analysis.verdicts.get(ORGANS), Damaged):
        return verdict
    images = _of_images(analysis.passed_over)
    if not (images and previous and (previous.exam(ORGANS) or previous.failure)):
        return None
    series = next((series for series in images if series.uid == previous.series.uid), images[0])
    return damaged(series, series.header, analysis.passed_over[series])


def _of_images(series: Iterable[Series]) -> list[Series]:
    return [one for one in series if is_image(one.header)]


def _exam(name: str, examined: Examined, analysis: Analysis, outliner: Outliner) -> Exam:
    supplied = not isinstance(outliner, NetworkOutliner)
    return Exam(
        name=name,
        series=_note(examined.series, analysis),
        digest=examined.digest,
        corrections=examined.corrections.digest,
        outlined_by=_outlined_by(examined.findings.origin, supplied),
        masks_supplied=supplied,
        findings=examined.findings,
    )


def _fresh_features(
    models: Sequence[Bundle], analysis: Analysis, fresh: Mapping[str, Examined]
) -> dict[str, dict[str, float]]:
    return {
        model.name: _features(model, analysis, examined)
        for model in sorted(models, key=lambda model: model.name)
        if (examined := fresh.get(exam_name(model.about)))
    }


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
