"""The sentences of a result, so that the SR, the summary and the terminal say the same."""

import math

from analysis.findings import Enhancement, Findings, Measurement
from analysis.regions.names import Region
from dicom_node.results.result import Exam, Result, SeriesNote
from models.bundle import INTEGRATED
from models.clinical.criteria import Criterion
from models.risk import Contribution, Risk

DRIVERS_SHOWN = 5
TEST_ONLY = "TEST ONLY"
TEST_WARNING = f"{TEST_ONLY}: made with test material. It says nothing about a patient."
DISCLAIMER = (
    "For research use. Hepanode is not a certified medical device. No physician has verified this result."
)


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


def headline(result: Result) -> str:
    sentences = [risk_sentence(risk) for risk in result.risks]
    if result.failure:
        opening = (
            "the earlier result is retracted:"
            if result.retracted
            else "this scan could not be analysed, because"
        )
        sentences = [sentence(f"{opening} {result.failure}")]
    return (f"{TEST_ONLY}. " if result.test_only else "") + " ".join(sentences)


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


def measurements(result: Result) -> str:
    sound = ((exam, m) for exam in result.exams for m in exam.findings.measurements if not m.implausible)
    return " ".join(
        f"{region_words(exam, m.region)}: {', '.join(filter(None, (volume(m), attenuation(m))))}."
        for exam, m in sound
    )


def population_check(result: Result, risk: Risk) -> str:
    groups = {state: [name for name, s in risk.criteria.items() if s is state] for state in Criterion}
    parts = [f"Indication confirmed by {risk.indication}" if risk.indication else "Indication not confirmed"]
    parts += [f"criteria {state}: {', '.join(names)}" for state, names in groups.items() if names]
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
        lines.append(f"Cut off by the edge of the scan, so the volume is partial: {', '.join(partial)}.")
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


def provenance(result: Result) -> str:
    def named(series: SeriesNote) -> str:
        name = " ".join(
            filter(None, (series.number, f'"{series.description}"' if series.description else ""))
        )
        return f"Series {name}, {series.images} images"

    parts = [
        f"{result.software}, {result.created:%Y-%m-%d %H:%M}",
        *[named(result.series)] * (not result.exams),
    ]
    for exam in result.exams:
        found = exam.findings
        evidence = [found.contrast.evidence] if found.contrast else found.phases
        parts.append("; ".join([f"{named(exam.series)} of {found.acquisition.slice_mm:g} mm", *evidence]))
        by_hand = f"; corrected by hand: {', '.join(region.words for region in found.corrected)}"
        parts.append(f"Outlines: {exam.outlined_by}{by_hand * bool(found.corrected)}")
    parts += [f"Model: {risk.model.name}, from {risk.model.source}" for risk in result.risks if risk.model]
    return " ".join(map(sentence, dict.fromkeys(parts)))


def series_description(result: Result, kind: str) -> str:
    """At most the 64 characters that DICOM allows."""
    words = [TEST_ONLY] * result.test_only + ["Hepanode", kind]
    if old := result.replaces:
        words.append(f"v{result.version} replaces v{old.version} of {old.created:%Y-%m-%d %H:%M}")
    return " ".join(words)[:64]
