"""Answering one study: analyse it, score it, and write the result objects."""

from collections.abc import Sequence
from datetime import datetime

from analysis.choice import Answered, Damaged, Examined
from analysis.errors import Declined
from analysis.findings import SUPPLIED, Method
from analysis.outliners import NetworkOutliner, Outliner
from analysis.series.acquisition import is_phantom
from analysis.series.files import Series, text
from dicom_node import __version__
from dicom_node.config import Config
from dicom_node.pipeline import Analysis, analyse
from dicom_node.request import Outcome, Request
from dicom_node.results.files import write_result
from dicom_node.results.identity import PRODUCT, new_uid
from dicom_node.results.result import Result, SeriesNote
from models.bundle import Bundle
from models.recipes.he import HE
from models.scoring import score, without_model


def answer_study(request: Request, config: Config, outliner: Outliner, now: datetime) -> Outcome:
    previous = request.previous
    faultless = previous and previous.findings and not previous.findings.faults
    answered = previous.series.digest if previous and faultless else None
    try:
        analysis = analyse(request.images, config, outliner, _wanted(request.models), answered)
    except Declined as reason:
        return Outcome(declined=str(reason))

    chosen = analysis.choice.chosen
    passed_over = tuple(_note(series, reason) for series, reason in analysis.choice.passed_over.items())
    if chosen is None:
        reasons = "; ".join(f"series {note.number or '?'}: {note.reason}" for note in passed_over)
        return Outcome(passed_over, declined=f"no unenhanced abdominal CT series ({reasons})")
    notes = (_note(chosen.series), *passed_over)
    if isinstance(chosen, Answered):
        return Outcome(notes)
    result = _result(request, analysis, chosen, notes, outliner, now)
    if previous and (previous.series.digest, previous.failure) == (result.series.digest, result.failure):
        return Outcome(notes)
    written = write_result(
        result,
        chosen,
        request.out,
        automatic=isinstance(outliner, NetworkOutliner),
        standard_title=config.report.standard_title,
    )
    return Outcome(notes, result, tuple(written))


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
        digest=series.digest,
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
        report_uid=new_uid(),
        report_series_uid=new_uid(),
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
