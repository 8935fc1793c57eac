"""The sentences about clinical scores, the values behind them, and the change since an earlier study."""

from analysis.regions.names import Region
from dicom_node.results.result import Result
from dicom_node.results.wording import percent, sentence
from models.clinical.facts import FACTS
from models.clinical.scores import Score

NO_HE_PROBABILITY = "None of these scores is a probability of HE."


def score_value(score: Score) -> str:
    if score.on_dialysis is not None:
        return f"{score.value:g}, or {score.on_dialysis:g} if on dialysis"
    if score.name == "eGFR":
        return f"{score.value:.1f} mL/min/1.73 m2"
    number = f"{score.value:.2f}" if score.name in ("ALBI", "FIB-4", "APRI") else f"{score.value:g}"
    return f"{number}, {score.band}" if score.band else number


def scores(result: Result) -> list[str]:
    listed = [f"{score.name}: {score_value(score)}." for score in result.chart.scores]
    return [*listed, NO_HE_PROBABILITY] if listed else []


def values(result: Result) -> str:
    """Grouped by day, from the latest back."""
    days: dict[str, list[str]] = {}
    for value in result.chart.values:
        days.setdefault(f"{value.time:%Y-%m-%d}", []).append(f"{FACTS[value.name].words} {value.shown}")
    return " ".join(f"{day}: {', '.join(days[day])}." for day in sorted(days, reverse=True))


def change(result: Result) -> str:
    """Liver and spleen only: the other regions' volumes follow the last meal and the breath."""
    if (then := result.change) is None:
        return ""
    parts = [
        f"{now.region.words} {before:,.0f} to {now.volume_ml:,.0f} mL ({now.volume_ml / before - 1:+.0%})"
        for now in result.measurements
        if now.region in (Region.LIVER, Region.SPLEEN) and (before := then.volumes_ml.get(now.region))
    ]
    parts += ["other software outlined that scan, which alone can change volumes"] * then.other_weights
    for risk in (risk for risk in result.risks if risk.probability is not None):
        earlier = then.probabilities.get(risk.recipe)
        parts.append(
            f"{risk.abbreviation} risk not compared, since the same model did not score both"
            if earlier is None or risk.probability is None
            else f"{risk.abbreviation} risk {percent(earlier)} to {percent(risk.probability)}"
        )
    return sentence(f"since the scan of {then.scanned:%Y-%m-%d}: {'; '.join(parts)}")
