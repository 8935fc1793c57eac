"""What one series' pixels say of its phase. Every cut-off is Hepanode's own; docs/phases.md lists them."""

from enum import Enum, auto

from analysis.phases.gauge import Gauge
from analysis.quality.contrast import ENHANCED_ABOVE_HU, PLAINLY_ENHANCED_ABOVE_HU, UNENHANCED_BELOW_HU
from analysis.scan_kinds import Modality

PLAIN_BLOOD_HU = 45
ARTERIAL_AORTA_HU = 160
ARTERIAL_AORTA_WITHOUT_VEINS_HU = 250
# Shares of the aorta's enhancement.
ARTERIAL_LIVER_SHARE = 0.25
ARTERIAL_VEIN_SHARE = 0.5
VENOUS_SHARE = 0.65
# The vena cava fills last, so how far it lags tells the portal phase from equilibrium.
PORTAL_LAG_HU = 20
EVEN_WITHIN_HU = 12
BRIGHT_BLOOD_HU = 140

# MR has no units, and a scanner may scale each series anew, so these are ratios within one series.
MR_DARK_VEIN_TO_LIVER = 0.9
MR_DARK_AORTA_TO_LIVER = 1.3  # inflow brightens it even without contrast
MR_BRIGHT_TO_LIVER = 1.1
MR_ARTERIAL_AORTA_TO_LIVER = 2.0
MR_ARTERIAL_AORTA_TO_VEIN = 1.4
MR_VENOUS_AORTA_TO_VEIN = 1.3
MR_PORTAL_LAG = 1.25
MR_EVEN_WITHIN = 1.1


class Look(Enum):
    UNCLEAR = auto()
    DARK = auto()  # before contrast, or long after it
    FAINT = auto()
    ARTERIAL = auto()
    FILLING = auto()  # late arterial or portal: the portal vein is bright, and the liver not yet
    PORTAL = auto()
    NEARER_PORTAL = auto()
    VENOUS = auto()  # portal or delayed
    NEARER_DELAYED = auto()


def look_of(gauge: Gauge) -> Look:
    if gauge.aorta is None or gauge.liver is None:
        return Look.UNCLEAR
    judge = _look_of_ct if gauge.modality == Modality.CT else _look_of_mr
    return judge(gauge, gauge.aorta, gauge.liver)


def blood_level(gauge: Gauge) -> float:
    """The brighter of aorta and portal vein, in HU or against the liver, for a series that is not UNCLEAR."""
    highest = max(_found(gauge.aorta, gauge.portal_vein))
    return highest / (gauge.liver or 1) if gauge.modality == Modality.MR else highest


def describe(gauge: Gauge) -> str:
    if gauge.aorta is None or gauge.liver is None:
        return f"the {'aorta' if gauge.aorta is None else 'liver'} was not found"
    blood = {"aorta": gauge.aorta, "portal vein": gauge.portal_vein, "vena cava": gauge.vena_cava}
    found = {name: value for name, value in blood.items() if value is not None}
    if gauge.modality == Modality.CT:
        return ", ".join(f"{name} {hu:.0f} HU" for name, hu in (found | {"liver": gauge.liver}).items())
    if gauge.liver <= 0:
        return "the liver gives no signal"
    ratios = ", ".join(f"{name} {value / gauge.liver:.1f}" for name, value in found.items())
    return f"{ratios} times the liver's signal"


def _look_of_ct(gauge: Gauge, aorta: float, liver: float) -> Look:
    blood, veins = blood_level(gauge), _found(gauge.portal_vein, gauge.vena_cava)
    if blood <= ENHANCED_ABOVE_HU:
        return Look.DARK if blood < UNENHANCED_BELOW_HU else Look.FAINT

    def level(share: float) -> float:
        return PLAIN_BLOOD_HU + share * (aorta - PLAIN_BLOOD_HU)

    # A fatty liver stays dark in the portal phase too, so without a vein only a very bright aorta will do.
    least = ARTERIAL_AORTA_HU if veins else ARTERIAL_AORTA_WITHOUT_VEINS_HU
    if aorta >= max([least, *veins]) and liver <= level(ARTERIAL_LIVER_SHARE):
        return Look.ARTERIAL if all(vein <= level(ARTERIAL_VEIN_SHARE) for vein in veins) else Look.FILLING
    if aorta < UNENHANCED_BELOW_HU or max([liver, *veins]) < level(VENOUS_SHARE):
        return Look.UNCLEAR
    lag = None if gauge.vena_cava is None else blood - gauge.vena_cava
    even, lagging = lag is not None and lag <= EVEN_WITHIN_HU, lag is not None and lag >= PORTAL_LAG_HU
    if blood >= BRIGHT_BLOOD_HU:
        return Look.NEARER_PORTAL if even else Look.PORTAL
    if blood >= PLAINLY_ENHANCED_ABOVE_HU:
        return Look.PORTAL if lagging else Look.VENOUS if even else Look.NEARER_PORTAL
    return Look.NEARER_PORTAL if lagging else Look.NEARER_DELAYED if even else Look.VENOUS


def _look_of_mr(gauge: Gauge, aorta: float, liver: float) -> Look:
    veins = _found(gauge.portal_vein, gauge.vena_cava)
    if min([aorta, liver, *veins]) <= 0:
        return Look.UNCLEAR
    # In T1 the spleen is darker than the liver until contrast arrives; in T2 it is brighter.
    spleen_dark = gauge.spleen is not None and gauge.spleen < liver
    if (
        aorta < MR_DARK_AORTA_TO_LIVER * liver
        and all(vein < MR_DARK_VEIN_TO_LIVER * liver for vein in veins)
        and (spleen_dark or (veins and gauge.spleen is None))
    ):
        return Look.DARK
    if not veins:
        return Look.UNCLEAR
    if aorta >= max(MR_ARTERIAL_AORTA_TO_LIVER * liver, *veins):
        # The vena cava is still dim in the portal phase, so it can stand in only with a wider margin.
        lead = MR_ARTERIAL_AORTA_TO_VEIN * (MR_PORTAL_LAG if gauge.portal_vein is None else 1)
        return Look.ARTERIAL if aorta >= lead * max(veins) else Look.FILLING
    if min(aorta, max(veins)) < MR_BRIGHT_TO_LIVER * liver or aorta > MR_VENOUS_AORTA_TO_VEIN * max(veins):
        return Look.UNCLEAR
    if gauge.portal_vein is None or gauge.vena_cava is None:
        return Look.VENOUS
    lag = gauge.portal_vein / gauge.vena_cava
    return (
        Look.PORTAL if lag >= MR_PORTAL_LAG else Look.NEARER_DELAYED if lag <= MR_EVEN_WITHIN else Look.VENOUS
    )


def _found(*medians: float | None) -> list[float]:
    return [median for median in medians if median is not None]
