"""Picking a study's best unenhanced abdominal series: by headers first, then by pixels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pydicom import Dataset

from analysis.corrections import Corrections, changed_regions
from analysis.errors import Declined
from analysis.findings import Enhancement, Findings
from analysis.outliners import Outliner
from analysis.quality.contrast import judge_contrast, oral_contrast_ml
from analysis.regions.measure import measure_regions
from analysis.regions.names import Region
from analysis.series.acquisition import describe_acquisition
from analysis.series.digest import digest_of
from analysis.series.files import Instance, Series
from analysis.series.grouping import split_acquisitions
from analysis.series.rules import SeriesRules
from analysis.series.scan import read_scan
from analysis.series.screening import Candidate, screen
from analysis.series.sketch import sketch
from analysis.series.stack import build_stack
from analysis.stopwatch import Step, Stopwatch
from analysis.verdicts import Answered, Damaged, Earlier, Examined, Verdict


@dataclass(frozen=True)
class Choice:
    """`chosen` is None for a study without an unenhanced abdominal series."""

    chosen: Verdict | None
    passed_over: dict[Series, str]


def choose(
    study: list[Series],
    rules: SeriesRules,
    outliner: Outliner,
    needed: Collection[Region] = (),
    earlier: Earlier | None = None,
    corrected: Sequence[Instance] = (),
    watch: Stopwatch | None = None,
) -> Choice:
    """Try the series in order of rank until one has no fault and cuts none of the `needed` regions."""
    passed_over: dict[Series, str] = {}
    candidates = []
    for series in (part for whole in study for part in split_acquisitions(whole)):
        try:
            candidates.append(screen(series, rules))
        except Declined as reason:
            passed_over[series] = str(reason)

    best: Verdict | None = None
    least_badness = (2, 0, 0)
    # On a tie the earlier result's series goes first, so that an equal one never replaces it.
    answered = earlier and earlier.series_uid
    for candidate in sorted(candidates, key=lambda c: (c.rank, c.series.uid != answered, c.series.uid)):
        if not any(least_badness):
            passed_over[candidate.series] = (
                "another series suits better by contrast, kernel, thickness or length"
            )
            continue
        try:
            verdict = _examine(candidate, outliner, earlier, corrected, watch or Stopwatch())
        except Declined as reason:
            passed_over[candidate.series] = str(reason)
            continue
        badness, passed_over[candidate.series] = _shortcomings(verdict, needed)
        if badness < least_badness:
            best, least_badness = verdict, badness
    return Choice(best, {s: why for s, why in passed_over.items() if best is None or s is not best.series})


def _shortcomings(verdict: Verdict, needed: Collection[Region]) -> tuple[tuple[int, int, int], str]:
    """How bad a series is, as numbers to compare and in words."""
    if isinstance(verdict, Damaged):
        return (1, 0, 0), verdict.reason
    faults, cuts = verdict.findings.faults, verdict.findings.cuts(needed)
    return (0, len(faults), len(cuts)), "; ".join(dict.fromkeys(faults + cuts))


def _examine(
    candidate: Candidate,
    outliner: Outliner,
    earlier: Earlier | None,
    corrected: Sequence[Instance],
    watch: Stopwatch,
) -> Verdict:
    series, header = candidate.series, candidate.frames[0].instance.header
    outliner.check_applies(header)
    try:
        scan = read_scan(build_stack(candidate.frames))
    except Declined as damage:
        if candidate.agent_in_header:
            raise
        outliner.glance(sketch(candidate.frames))
        return damaged(series, header, str(damage))

    acquisition = describe_acquisition(scan.stack)
    corrections = Corrections.of(corrected, scan)
    digest = digest_of(header, f"{acquisition!r} {candidate.agent_in_header}", scan.volume)
    if earlier and (digest, corrections.digest) == (earlier.digest, earlier.corrections):
        return Answered(series, earlier.findings, corrections)
    watch.lap(Step.READING)
    try:
        automatic = outliner.outline(scan.volume)
    finally:
        watch.lap(Step.OUTLINING)
    outlines = replace(
        automatic, regions=scan.volume.with_array(corrections.laid_over(automatic.regions.array))
    )
    contrast = judge_contrast(scan.volume, outlines, agent_in_header=candidate.agent_in_header)
    if contrast.verdict is Enhancement.ENHANCED:
        raise Declined(f"it is contrast-enhanced ({contrast.evidence})")
    findings = Findings(
        acquisition=acquisition,
        origin=outliner.origin,
        contrast=contrast,
        oral_contrast_ml=oral_contrast_ml(scan.volume, outlines.regions),
        measurements=measure_regions(scan.volume, outlines.regions),
        corrected=changed_regions(automatic.regions.array, outlines.regions.array),
    )
    watch.lap(Step.MEASURING)
    if not findings.measurements:
        return damaged(series, header, "no organ could be outlined")
    return Examined(series, digest, scan, outlines.regions, findings, corrections)


def damaged(series: Series, header: Dataset, reason: str) -> Damaged:
    return Damaged(series, digest_of(header, reason), header, reason)
