"""How the report writes numbers and names its models."""

from analysis.regions.names import Region
from models.bundle import CLINICAL, INTEGRATED, RADIOMICS
from models.statistics.estimate import Estimate, Proportion

MODELS = {
    RADIOMICS: "Radiomics",
    CLINICAL: "Clinical",
    INTEGRATED: "Integrated",
    "paper": "Paper's selection",
    "penalised": "Plain LASSO",
}
DEPLOYED = (RADIOMICS, CLINICAL, INTEGRATED)


def interval(estimate: Estimate | None, digits: int = 2) -> str:
    if estimate is None:
        return "not estimable"
    return f"{estimate.value:z.{digits}f} ({estimate.low:z.{digits}f} to {estimate.high:z.{digits}f})"


def in_full(estimate: Estimate) -> str:
    return f"{estimate.value:.2f} (95% interval {estimate.low:.2f} to {estimate.high:.2f})"


def region(name: str) -> str:
    """A table's Dice columns may name a region that is none of ours."""
    return Region(name).words if name in list(Region) else name.replace("_", " ")


def p_value(p: float | None) -> str:
    return "" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def proportion(found: Proportion | None) -> str:
    return f"{found.value:.0%} ({100 * found.low:.0f} to {100 * found.high:.0f})" if found else ""


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"
