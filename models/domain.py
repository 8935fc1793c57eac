"""What a model was trained on, and when a scan is too far from that to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from analysis.findings import Findings
from analysis.plain import Plain
from models.feature_names import in_words

if TYPE_CHECKING:
    from models.predictors.terms import Term

# A feature is far out beyond its 1st or 99th training percentile by this share of the range between them.
BEYOND_RANGE = 0.5
FAR_DEVIATIONS = 10
MOST_WEIGHT_FAR_OUT = 0.25
THICKNESS_FACTOR = 1.5
KVP_MARGIN = 10
ORAL_CONTRAST_FACTOR, HARMLESS_ORAL_CONTRAST_ML = 2, 20
FAR = "the scan is far from the model's training data"
KERNEL_CLASSES = {False: "soft", True: "sharp"}


@dataclass(frozen=True)
class Conditions:
    """How one scan was made. None is unknown, and never counts against a scan."""

    slice_mm: float | None = None
    kvp: float | None = None
    kernel_class: str | None = None
    oral_contrast_ml: float | None = None

    @classmethod
    def of(cls, findings: Findings) -> "Conditions":
        made = findings.acquisition
        kernel_class = None if made.sharp_kernel is None else KERNEL_CLASSES[made.sharp_kernel]
        return cls(made.slice_mm, made.kvp, kernel_class, findings.oral_contrast_ml)


class Domain(Plain):
    """The range of conditions among the training scans."""

    slice_mm: tuple[float, float] | None
    kvp: tuple[float, float] | None
    kernel_classes: tuple[str, ...]
    oral_contrast_ml: tuple[float, float] | None

    @classmethod
    def covering(cls, scans: Sequence[Conditions]) -> "Domain | None":
        def span(name: str) -> tuple[float, float] | None:
            values = [value for scan in scans if (value := getattr(scan, name)) is not None]
            return (min(values), max(values)) if values else None

        if all(scan == Conditions() for scan in scans):
            return None
        return cls(
            slice_mm=span("slice_mm"),
            kvp=span("kvp"),
            kernel_classes=tuple(sorted({scan.kernel_class for scan in scans if scan.kernel_class})),
            oral_contrast_ml=span("oral_contrast_ml"),
        )

    def departures(self, scan: Conditions) -> list[str]:
        found = []
        if self.slice_mm and scan.slice_mm:
            thinnest, thickest = self.slice_mm
            if not thinnest / THICKNESS_FACTOR <= scan.slice_mm <= thickest * THICKNESS_FACTOR:
                found.append(f"{scan.slice_mm:g} mm slices, against {_span(self.slice_mm)} mm")
        if self.kvp and scan.kvp and not self.kvp[0] - KVP_MARGIN <= scan.kvp <= self.kvp[1] + KVP_MARGIN:
            found.append(f"{scan.kvp:g} kVp, against {_span(self.kvp)}")
        if self.kernel_classes and scan.kernel_class not in (None, *self.kernel_classes):
            found.append(f"a {scan.kernel_class} kernel, against {self.kernel_classes[0]} ones")
        if self.oral_contrast_ml and scan.oral_contrast_ml:
            most = self.oral_contrast_ml[1]
            if scan.oral_contrast_ml > max(ORAL_CONTRAST_FACTOR * most, HARMLESS_ORAL_CONTRAST_ML):
                found.append(
                    f"{scan.oral_contrast_ml:.0f} mL of dense oral contrast, against at most {most:.0f}"
                )
        return found


def far_from_training(
    terms: Sequence["Term"], domain: Domain | None, features: Mapping[str, float], scan: Conditions
) -> list[str]:
    departures = domain.departures(scan) if domain else []
    far = [term for term in terms if _is_far_out(term, features.get(term.feature, term.mean))]
    if sum(abs(term.coefficient) for term in far) > MOST_WEIGHT_FAR_OUT * sum(
        abs(t.coefficient) for t in terms
    ):
        worst = max(far, key=lambda term: abs(term.coefficient))
        words = in_words(worst.feature)
        departures.append(f"unusual values, chiefly in {words[:1].lower()}{words[1:]}")
    return [f"{FAR} ({'; '.join(departures)})"] if departures else []


def _is_far_out(term: "Term", value: float) -> bool:
    if term.low is not None and term.high is not None:
        return abs(value - (term.low + term.high) / 2) > (0.5 + BEYOND_RANGE) * (term.high - term.low)
    return term.is_standardised and abs(value - term.mean) > FAR_DEVIATIONS * term.scale


def _span(ends: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(f"{end:g}" for end in ends))
