"""A study with contrast: its series by phase, each outlined and registered at most once."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from analysis.errors import Declined, Irrelevant
from analysis.organs import Organ
from analysis.outliners import NetworkOutliner
from analysis.phases.gauge import Gauge, gauge
from analysis.phases.registration import Registration, register
from analysis.phases.tell import Told, tell_phases
from analysis.quality.coverage import is_whole
from analysis.regions.names import Region
from analysis.scan_kinds import Modality, Phase
from analysis.segmentation.segment import Survey, segment
from analysis.series.acquisition import describe_acquisition
from analysis.series.digest import digest_of
from analysis.series.files import Series, text
from analysis.series.grouping import split_acquisitions
from analysis.series.rules import SeriesRules
from analysis.series.scan import Scan, read_scan
from analysis.series.screening import Candidate, screen
from analysis.series.stack import build_stack, check_one_patient
from analysis.volume import Volume

MOST_DOUBTS = 3
# So much of the pixels is kept while the phases are told. A series beyond that is read again if it is needed.
MOST_KEPT_BYTES = 2**29


class PhasesMissing(Declined):
    """They may yet come."""


class OnlyUnenhanced(PhasesMissing):
    """Nothing suggests that contrast was ever meant to be given."""


class NoAbdomen(PhasesMissing):
    """No series could be any of the phases."""


@dataclass
class PhasedStudy:
    """`wanted` are the phases that will be asked for. `passed_over` says why a series has no phase."""

    series: Sequence[Series]
    modality: Modality
    rules: SeriesRules
    outliner: NetworkOutliner
    wanted: Collection[Phase]
    passed_over: dict[Series, str] = field(default_factory=dict)
    _irrelevant: set[Series] = field(default_factory=set)
    _scans: dict[Series, Scan] = field(default_factory=dict)
    _labels: dict[Phase, Volume] = field(default_factory=dict)
    _registrations: dict[tuple[Phase, Phase], Registration] = field(default_factory=dict)

    @cached_property
    def phases(self) -> dict[Phase, tuple[Candidate, Told]]:
        """The best series of each phase that is certain."""
        seen: list[tuple[Candidate, Gauge, tuple[bool, ...]]] = []
        own = (whole for whole in self.series if text(whole.header, "Modality") == self.modality)
        for series in (part for whole in own for part in split_acquisitions(whole)):
            try:
                seen.append(self._look_at(screen(series, self.rules, self.modality)))
            except Declined as reason:
                self.passed_over[series] = str(reason)
                if isinstance(reason, Irrelevant):
                    self._irrelevant.add(series)
        # The rank's first part is against a contrast agent.
        seen.sort(key=lambda one: (one[2], one[0].rank[1:], one[0].series.uid))
        phases: dict[Phase, tuple[Candidate, Told]] = {}
        for (candidate, _, _), told in zip(seen, tell_phases([one[1] for one in seen]), strict=True):
            if told.phase is None:
                self.passed_over[candidate.series] = f"its phase is uncertain ({told.evidence})"
            elif phases.setdefault(told.phase, (candidate, told))[0] is not candidate:
                self.passed_over[candidate.series] = f"another series of the {told.phase} phase suits better"
                self._irrelevant.add(candidate.series)
        needed = {candidate.series for phase, (candidate, _) in phases.items() if phase in self.wanted}
        self._scans = {series: scan for series, scan in self._scans.items() if series in needed}
        return phases

    def _look_at(self, candidate: Candidate) -> tuple[Candidate, Gauge, tuple[bool, ...]]:
        scan = read_scan(build_stack(candidate.frames))
        rough = self.outliner.survey(scan.volume)
        if sum(one.volume.array.nbytes for one in (scan, *self._scans.values())) <= MOST_KEPT_BYTES:
            self._scans[candidate.series] = scan
        return candidate, gauge(rough.image, rough.outlines, candidate.frames), _gaps(rough)

    def check_has(self, needed: Sequence[Phase]) -> None:
        if not (missing := [phase for phase in needed if phase not in self.phases]):
            check_one_patient([self.phases[phase][0].frames[0] for phase in needed])
            return
        reasons = {series: f"{series.words}: {why}" for series, why in self.passed_over.items()}
        doubts = [why for series, why in reasons.items() if series not in self._irrelevant]
        if not (self.phases or doubts):
            raise NoAbdomen(f"no {self.modality} series of the liver suits ({'; '.join(reasons.values())})")
        named = " and ".join(filter(None, (", ".join(missing[:-1]), missing[-1]))) + " phase"
        named += "s" * (len(missing) > 1)
        found = f"found: {', '.join(phase for phase in Phase if phase in self.phases) or 'none'}"
        kind = OnlyUnenhanced if not doubts and set(self.phases) == {Phase.UNENHANCED} else PhasesMissing
        raise kind(f"the study lacks the {named} ({'; '.join([found, *doubts[:MOST_DOUBTS]])})")

    def scan(self, phase: Phase) -> Scan:
        candidate, _ = self.phases[phase]
        if candidate.series not in self._scans:
            self._scans[candidate.series] = read_scan(build_stack(candidate.frames))
        return self._scans[candidate.series]

    def digest(self, phases: Sequence[Phase]) -> str:
        parts = (
            digest_of(scan.stack.header, f"{phase} {describe_acquisition(scan.stack)!r}", scan.volume)
            for phase, scan in zip(phases, map(self.scan, phases), strict=True)
        )
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    def labels(self, phase: Phase) -> Volume:
        if phase not in self._labels:
            image = self.scan(phase).volume
            self._labels[phase] = segment(self.outliner.engine, image, self.outliner.survey(image)).labels
        return self._labels[phase]

    def registration(self, fixed: Phase, moving: Phase) -> Registration:
        if (fixed, moving) not in self._registrations:
            liver = self.labels(fixed).array == Organ.LIVER.value
            try:
                found = register(self.scan(fixed).volume, self.scan(moving).volume, liver)
            except Declined as reason:
                raise Declined(
                    f"the {moving} phase does not register to the {fixed} phase: {reason}"
                ) from reason
            self._registrations[fixed, moving] = found
        return self._registrations[fixed, moving]


def _gaps(rough: Survey) -> tuple[bool, ...]:
    """Whether the series cuts the liver, and the duodenum, which marks the lower end of the pancreas."""
    regions = rough.outlines.regions.array
    return tuple(not is_whole(rough.image, regions == one.number) for one in (Region.LIVER, Region.DUODENUM))
