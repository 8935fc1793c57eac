"""Picking a study's best unenhanced abdominal series: by headers first, then by pixels."""

from dataclasses import dataclass

from pydicom import Dataset

from analysis.errors import Declined
from analysis.findings import Enhancement, Findings
from analysis.outliners import Outliner
from analysis.quality.contrast import judge_contrast, oral_contrast_ml
from analysis.regions.measure import measure_regions
from analysis.series.acquisition import describe_acquisition
from analysis.series.files import Series
from analysis.series.rules import SeriesRules
from analysis.series.scan import Scan, read_scan
from analysis.series.screening import Candidate, screen
from analysis.series.sketch import sketch
from analysis.series.stack import build_stack
from analysis.volume import Volume


@dataclass(frozen=True)
class Examined:
    series: Series
    scan: Scan
    regions: Volume
    findings: Findings

    @property
    def shortcomings(self) -> list[str]:
        return self.findings.faults

    @property
    def header(self) -> Dataset:
        return self.scan.stack.header


@dataclass(frozen=True)
class Damaged:
    """An unenhanced abdominal series from which nothing can be measured."""

    series: Series
    header: Dataset
    reason: str

    @property
    def shortcomings(self) -> list[str]:
        return [self.reason]


@dataclass(frozen=True)
class Answered:
    """The series that already has a faultless result."""

    series: Series


@dataclass(frozen=True)
class Choice:
    """`chosen` is None for a study without an unenhanced abdominal series."""

    chosen: Examined | Damaged | Answered | None
    passed_over: dict[Series, str]


def choose(
    study: list[Series], rules: SeriesRules, outliner: Outliner, answered: str | None = None
) -> Choice:
    """Try the series in order of rank until one has no fault. `answered` is such a series' digest."""
    passed_over: dict[Series, str] = {}
    candidates = []
    for series in study:
        try:
            candidates.append(screen(series, rules))
        except Declined as reason:
            passed_over[series] = str(reason)

    best: Examined | Damaged | Answered | None = None
    settled = False
    # On a tie the answered series stays, so that an equal one never replaces a result.
    for candidate in sorted(candidates, key=lambda c: (c.rank, c.series.digest != answered, c.series.uid)):
        series = candidate.series
        if settled:
            passed_over[series] = "another series suits better by contrast, kernel, slice thickness or length"
        elif series.digest == answered:
            best, settled = Answered(series), True
        else:
            try:
                outcome = _examine(candidate, outliner)
            except Declined as reason:
                passed_over[series] = str(reason)
                continue
            passed_over[series] = "; ".join(outcome.shortcomings)
            settled = not outcome.shortcomings
            if not isinstance(best, Examined | Damaged) or _badness(outcome) < _badness(best):
                best = outcome
    return Choice(best, {s: why for s, why in passed_over.items() if best is None or s is not best.series})


def _badness(outcome: Examined | Damaged) -> tuple[bool, int]:
    return isinstance(outcome, Damaged), len(outcome.shortcomings)


def _examine(candidate: Candidate, outliner: Outliner) -> Examined | Damaged:
    try:
        scan = read_scan(build_stack(candidate.frames))
    except Declined as damage:
        if candidate.agent_in_header:
            raise
        outliner.glance(sketch(candidate.frames))
        return Damaged(candidate.series, candidate.frames[0].instance.header, str(damage))

    outlines = outliner.outline(scan.volume)
    contrast = judge_contrast(scan.volume, outlines, agent_in_header=candidate.agent_in_header)
    if contrast.verdict is Enhancement.ENHANCED:
        raise Declined(f"it is contrast-enhanced ({contrast.evidence})")
    findings = Findings(
        acquisition=describe_acquisition(scan.stack),
        origin=outliner.origin,
        contrast=contrast,
        oral_contrast_ml=oral_contrast_ml(scan.volume, outlines.regions),
        measurements=measure_regions(scan.volume, outlines.regions),
    )
    return Examined(candidate.series, scan, outlines.regions, findings)
