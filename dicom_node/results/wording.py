"""The sentences of a result, so that the SR, the summary and the terminal say the same."""

import math

from analysis.findings import Enhancement, Measurement
from analysis.regions.names import NINE_REGIONS
from dicom_node.results.result import Result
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
    if risk.probability is None:
        # "No risk of ..." would read as good news.
        return sentence(f"{risk.outcome} risk was not estimated: {'; '.join(risk.withheld)}")
    return f"{risk.title}: {percent(risk.probability)}, estimated {basis(risk)}."


def basis(risk: Risk) -> str:
    return f"{'from images and clinical data, ' * (risk.predictor == INTEGRATED)}for {risk.population}"


def headline(result: Result) -> str:
    sentences = [risk_sentence(risk) for risk in result.risks]
    if result.failure:
        lead = (
            "the earlier result is retracted:"
            if result.retracted
            else "this scan could not be analysed, because"
        )
        sentences = [sentence(f"{lead} {result.failure}")]
    return (f"{TEST_ONLY}. " if result.test_only else "") + " ".join(sentences)


def risk_details(risk: Risk) -> list[str]:
    """How to read a probability: its band and how well the model did."""
    if risk.probability is None or risk.model is None:
        return []
    details = []
    if risk.interval:
        details.append(f"95% interval {percent(risk.interval[0])} to {percent(risk.interval[1])}.")
    if risk.model.threshold is not None:
        details.append(sentence(f"{risk.band} the model's threshold of {percent(risk.model.threshold)}"))
    if (tested := risk.model.validation) is None:
        return [*details, "The model has not been validated."]
    interval = f"95% interval {tested.auc_low:.2f} to {tested.auc_high:.2f}"
    return [
        *details,
        f"Model AUC {tested.auc:.2f} ({interval}) in {tested.patients} patients, by {tested.how}.",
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
    return f"{'partial, ' * found.partial}{found.volume_ml:,.{found.volume_ml < 10:d}f} mL"


def measurements(result: Result) -> str:
    sound = (found for found in result.measurements if not found.implausible)
    return " ".join(sentence(f"{m.region.words}: {volume(m)}, {round(m.mean_hu)} HU") for m in sound)


def population_check(risk: Risk) -> str:
    groups = {state: [name for name, s in risk.criteria.items() if s is state] for state in Criterion}
    parts = [f"Indication confirmed by {risk.indication}" if risk.indication else "Indication not confirmed"]
    parts += [f"criteria {state}: {', '.join(names)}" for state, names in groups.items() if names]
    return " ".join(map(sentence, parts))


def caveats(result: Result) -> list[str]:
    findings = result.findings
    if findings is None:
        return []
    lines = [note for risk in result.risks for note in risk.notes]
    lines += [f"Clinical data under this patient's ID was not used: {why}." for why in result.chart.refusals]
    if result.unapplied:
        lines.append(sentence(f"corrected outlines came, but were not applied: {result.unapplied}"))
    lines += [
        sentence(f"{m.implausible}, so it is not measured") for m in findings.measurements if m.implausible
    ]
    if partial := [found.region.words for found in findings.measurements if found.partial]:
        lines.append(f"Cut off by the edge of the scan, so the volume is partial: {', '.join(partial)}.")
    if missing := [region.words for region in NINE_REGIONS if findings.of(region) is None]:
        lines.append(f"Not found: {', '.join(missing)}.")
    if findings.contrast.verdict is not Enhancement.UNENHANCED:
        lines.append(f"Attenuation may be raised by contrast ({findings.contrast.evidence}).")
    return lines


def replacement(result: Result) -> str | None:
    if (old := result.replaces) is None:
        return None
    why = f", after {old.why}" if old.why else ""
    return f"Version {result.version}. Replaces version {old.version} of {old.created:%Y-%m-%d %H:%M}{why}."


def provenance(result: Result) -> str:
    series = result.series
    name = " ".join(filter(None, (series.number, f'"{series.description}"' if series.description else "")))
    parts = [f"{result.software}, {result.created:%Y-%m-%d %H:%M}", f"Series {name}, {series.images} images"]
    if result.findings:
        parts[-1] += f" of {result.findings.acquisition.slice_mm:g} mm; {result.findings.contrast.evidence}"
    parts.append(f"Outlines: {result.outlined_by}")
    if result.findings and (corrected := result.findings.corrected):
        parts[-1] += f"; corrected by hand: {', '.join(region.words for region in corrected)}"
    parts += [f"Model: {risk.model.name}, from {risk.model.source}" for risk in result.risks if risk.model]
    return " ".join(map(sentence, parts))


def series_description(result: Result, kind: str) -> str:
    """At most the 64 characters that DICOM allows."""
    words = [TEST_ONLY] * result.test_only + ["Hepanode", kind]
    if old := result.replaces:
        words.append(f"v{result.version} replaces v{old.version} of {old.created:%Y-%m-%d %H:%M}")
    return " ".join(words)[:64]
