"""Examining a study with contrast as one protocol asks."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from analysis.corrections import Corrections, changed_regions
from analysis.errors import Declined
from analysis.findings import Findings
from analysis.intensity import normalised
from analysis.organs import Organ
from analysis.phases.study import PhasedStudy
from analysis.protocol import Protocol
from analysis.quality.coverage import is_whole
from analysis.regions.measure import measure_regions
from analysis.regions.names import Region
from analysis.regions.stand_ins import contrast_regions
from analysis.scan_kinds import Modality
from analysis.series.acquisition import describe_acquisition
from analysis.series.files import Instance
from analysis.stopwatch import Step, Stopwatch
from analysis.verdicts import Answered, Earlier, Examined, PhaseImage
from analysis.volume import Array, Volume


def examine(
    study: PhasedStudy,
    protocol: Protocol,
    earlier: Earlier | None,
    corrected: Sequence[Instance],
    drawn: Path | None,
    watch: Stopwatch,
) -> Examined | Answered:
    """`drawn` is a file of masks that the operator supplies. Raises Declined with why there is nothing."""
    study.check_has(protocol.phases)
    reference = protocol.reference
    series, scan = study.phases[reference][0].series, study.scan(reference)
    image, header, digest = scan.volume, scan.stack.header, study.digest(protocol.phases)
    if drawn:
        corrections = Corrections.supplied(drawn, header, image, protocol)
    else:
        corrections = Corrections.of(corrected, scan, protocol)
    watch.lap(Step.READING)
    if earlier and (digest, corrections.digest) == (earlier.digest, earlier.corrections):
        return Answered(series, earlier.findings, corrections)

    automatic = contrast_regions(image, study.labels(reference), protocol.regions)
    regions = automatic.with_array(corrections.laid_over(automatic.array))
    watch.lap(Step.OUTLINING)
    phases = _phase_images(study, protocol)
    watch.lap(Step.REGISTERING)
    # A returned SEG lists each of our regions, whether or not anyone has touched it.
    by_hand = corrections.regions if drawn else _redrawn(automatic.array, regions.array)
    findings = Findings(
        acquisition=describe_acquisition(scan.stack),
        origin=study.outliner.origin,
        measurements=measure_regions(image, regions, protocol),
        corrected=changed_regions(automatic.array, regions.array),
        sought=protocol.regions,
        stand_in=None if protocol.drawn in by_hand else protocol.drawn,
        phases=tuple(_account(study, one) for one in phases),
    )
    if not findings.measurements:
        raise Declined(
            f"the {' and the '.join(region.words for region in protocol.regions)} could not be outlined"
        )
    for one in phases if not findings.faults else ():
        _check_covered(one, regions)
    return Examined(series, digest, scan, regions, findings, corrections, phases)


def _redrawn(before: Array, after: Array) -> Collection[Region]:
    """Those whose outer edge has moved, which leaves out one that only gave way to its neighbour."""
    outer = (before == 0) | (after == 0)
    return changed_regions(before[outer], after[outer])


def _phase_images(study: PhasedStudy, protocol: Protocol) -> tuple[PhaseImage, ...]:
    reference = protocol.reference
    phases = [
        PhaseImage(
            phase,
            study.phases[phase][0].series,
            study.scan(phase).volume,
            None if phase is reference else study.registration(reference, phase),
        )
        for phase in protocol.phases
    ]
    if protocol.modality is Modality.CT:
        return tuple(phases)
    labels = study.labels(reference)
    livers = [one.place(labels).array == Organ.LIVER.value for one in phases]
    images = normalised([one.image for one in phases], livers)
    return tuple(replace(one, image=image) for one, image in zip(phases, images, strict=True))


def _check_covered(one: PhaseImage, regions: Volume) -> None:
    if not is_whole(one.image, one.place(regions).array > 0):
        raise Declined(f"the edge of the {one.phase} phase cuts off what the model measures")


def _account(study: PhasedStudy, one: PhaseImage) -> str:
    moved = f"; moved by {one.registration.shift_mm:.0f} mm" if one.registration else ""
    return f"{one.phase}: {one.series.words} ({study.phases[one.phase][1].evidence}{moved})"
