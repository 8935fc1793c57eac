"""The sentences of a result, so that the SR, the summary and the terminal say the same."""

import math

from analysis.findings import Enhancement, Findings, Measurement
from analysis.regions.names import Region
from dicom_node.results.result import Exam, Result, SeriesNote
from models.bundle import INTEGRATED
from models.clinical.criteria import Criterion
from models.risk import Contribution, Risk

DRIVERS_SHOWN = 5
LONGEST_DESCRIPTION = 64  # DICOM's limit
TEST_ONLY = "TEST ONLY"
TEST_WARNING = f"{TEST_ONLY}: made with test material. It says nothing about a patient."
DISCLAIMER = (
    "For research use. Hepanode is not a certified medical device. No physician has verified this result."
)
CRITERIA_HEADINGS = {
    Criterion.NOT_MET: "Criteria not met",
    Criterion.MET: "Criteria met",
    Criterion.UNKNOWN: "Not known for this patient",
}


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def percent(probability: float) -> str:
    """Never 0% or 100%, which no model can know."""
    return "<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}"


def risk_sentence(risk: Risk) -> str:
    if risk.withheld:
        # "No risk of ..." would read as good news.
        what = f"{risk.outcome} risk" if risk.title.startswith("Risk of") else risk.title
        return sentence(f"{what} was not estimated: {'; '.join(risk.withheld)}")
    return f"{risk.title}: {answer(risk)}, estimated {basis(risk)}."


def answer(risk: Risk) -> str:
    return risk.rating.label if risk.rating else percent(risk.probability or 0)


def lead(result: Result, risk: Risk) -> str:
    """Says which model a paragraph is about, where there are several."""
    return f"{sentence(risk.abbreviation)[:-1]}: " * (len(result.risks) > 1)


def basis(risk: Risk) -> str:
    return f"{'from images and clinical data, ' * (risk.predictor == INTEGRATED)}for {risk.population}"


def headline(result: Result, between: str = " ") -> str:
    sentences = [risk_sentence(risk) for risk in result.risks]
    if result.failure:
        opening = (
            "the earlier result is retracted:"
            if result.retracted
            else "this scan could not be analysed, because"
        )
        sentences = [sentence(f"{opening} {result.failure}")]
    return (f"{TEST_ONLY}. " if result.test_only else "") + between.join(sentences)


def risk_details(risk: Risk) -> list[str]:
    """How to read an answer: its band or scale, and how well the model did."""
    if risk.withheld or risk.model is None:
        return []
    details = list(risk.rating.details) if risk.rating else []
    if risk.interval:
        details.append(f"95% interval {percent(risk.interval[0])} to {percent(risk.interval[1])}.")
    if risk.model.threshold is not None:
        details.append(sentence(f"{risk.band} the model's threshold of {percent(risk.model.threshold)}"))
    if (tested := risk.model.validation) is None:
        return [*details, "The model has not been validated."]
    interval = f"95% interval {tested.auc_low:.2f} to {tested.auc_high:.2f}"
    return [
        *details,
        f"Model {tested.metric} {tested.auc:.2f} ({interval}) in {tested.patients} patients, by {tested.how}.",
    ]


def drivers(risk: Risk) -> list[Contribution]:
    """The few features that move this scan's odds the most, if by more than half a percent."""
    return [c for c in risk.contributions[:DRIVERS_SHOWN] if abs(c.log_odds) > 0.005]


def odds_factor(driver: Contribution) -> str:
    return f"{math.exp(min(driver.log_odds, 20)):.2f}"


def driver_sentence(driver: Contribution) -> str:
    return (
        f"{driver.words} {'raises' if driver.log_odds > 0 else 'lowers'} it (odds x {odds_factor(driver)})."
    )


def volume(found: Measurement) -> str:
    if found.region.is_flat:
        return "partial" * found.partial
    return f"{'partial, ' * found.partial}{found.volume_ml:,.{found.volume_ml < 10:d}f} mL"


def attenuation(found: Measurement) -> str:
    return "" if found.mean_hu is None or found.implausible else f"{round(found.mean_hu)} HU"


def region_words(exam: Exam, region: Region) -> str:
    return sentence(region.words + ", portal phase" * bool(exam.findings.phases))[:-1]


def measurements(result: Result) -> list[str]:
    sound = ((exam, m) for exam in result.exams for m in exam.findings.measurements if not m.implausible)
    return [
        f"{region_words(exam, m.region)}: {', '.join(filter(None, (volume(m), attenuation(m))))}."
        for exam, m in sound
    ]


def population_check(result: Result, risk: Risk) -> str:
    parts = [f"Indication confirmed by {risk.indication}" if risk.indication else "Indication not confirmed"]
    for state, heading in CRITERIA_HEADINGS.items():
        if names := [name for name, found in risk.criteria.items() if found is state]:
            parts.append(f"{heading}: {', '.join(names)}")
    return lead(result, risk) + " ".join(map(sentence, parts))


def caveats(result: Result) -> list[str]:
    lines = [lead(result, risk) + note for risk in result.risks for note in risk.notes]
    lines += [f"Clinical data under this patient's ID was not used: {why}." for why in result.chart.refusals]
    if result.unapplied:
        lines.append(sentence(f"corrected outlines came, but were not applied: {result.unapplied}"))
    return list(dict.fromkeys([*lines, *(line for exam in result.exams for line in _about(exam.findings))]))


def _about(findings: Findings) -> list[str]:
    lines = [
        sentence(f"{m.implausible}, so it is not measured") for m in findings.measurements if m.implausible
    ]
    if partial := [found.region.words for found in findings.measurements if found.partial]:
        lines.append(f"Cut off by the edge of the scan, so measured only in part: {', '.join(partial)}.")
    if missing := [region.words for region in findings.sought if findings.of(region) is None]:
        lines.append(f"Not found: {', '.join(missing)}.")
    if findings.contrast and findings.contrast.verdict is not Enhancement.UNENHANCED:
        lines.append(f"Attenuation may be raised by contrast ({findings.contrast.evidence}).")
    if findings.stand_in:
        lines.append(
            f"The {findings.stand_in.words} is an automatic approximation; in the published method it is drawn by hand."
        )
    return lines


def replacement(result: Result) -> str | None:
    if (old := result.replaces) is None:
        return None
    why = f", after {old.why}" if old.why else ""
    return f"Version {result.version}. Replaces version {old.version} of {old.created:%Y-%m-%d %H:%M}{why}."


def provenance(result: Result, *, in_full: bool = True) -> str:
    """In full, it also gives the evidence for each series' phase, and where each model comes from."""
    parts = [f"{result.software}, {result.created:%Y-%m-%d %H:%M}"]
    parts += [part for exam in result.exams for part in _images(exam, in_full)] or [_named(result.series)]
    for exam in result.exams:
        corrected = ", ".join(region.words for region in exam.findings.corrected)
        parts.append(f"Outlines: {exam.outlined_by}" + f"; corrected by hand: {corrected}" * bool(corrected))
    models = [risk.model for risk in result.risks if risk.model]
    parts += [f"Model: {model.name}" + f", from {model.source}" * in_full for model in models]
    return " ".join(map(sentence, dict.fromkeys(parts)))


def _images(exam: Exam, with_evidence: bool) -> list[str]:
    found = exam.findings
    named = f"{_named(exam.series)} of {found.acquisition.slice_mm:g} mm"
    if found.contrast:
        return [named + f"; {found.contrast.evidence}" * with_evidence]
    if with_evidence:
        return [named, *found.phases]
    return [phase.partition(" (")[0] for phase in found.phases]  # a phase's evidence is in brackets


def _named(series: SeriesNote) -> str:
    name = " ".join(filter(None, (series.number, series.description and f'"{series.description}"')))
    return f"Series {name}, {series.images} images"


def series_description(result: Result, kind: str) -> str:
    """The version comes early, since a viewer's list of series shows only the first few words."""
    old = result.replaces
    version = f"v{result.version}" if old else ""
    replaces = f"replaces v{old.version} of {old.created:%Y-%m-%d %H:%M}" if old else ""
    words = [word for word in (TEST_ONLY * result.test_only, version, "Hepanode", kind, replaces) if word]
    if len(" ".join(words)) > LONGEST_DESCRIPTION:
        words.remove("Hepanode")
    return " ".join(words)[:LONGEST_DESCRIPTION]
