"""A study with contrast: its series by phase, each outlined and registered at most once."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from analysis.errors import Declined
from analysis.organs import Organ
from analysis.outliners import NetworkOutliner
from analysis.phases.gauge import Gauge, gauge
from analysis.phases.names import Modality, Phase
from analysis.phases.registration import Registration, register
from analysis.phases.tell import Told, tell_phases
from analysis.segmentation.segment import segment
from analysis.series.digest import digest_of
from analysis.series.files import Series, text
from analysis.series.grouping import split_acquisitions
from analysis.series.rules import SeriesRules
from analysis.series.scan import Scan, read_scan
from analysis.series.screening import Candidate, screen
from analysis.series.stack import build_stack
from analysis.volume import Volume


class PhasesMissing(Declined):
    """They may yet come."""


@dataclass
class PhasedStudy:
    """`passed_over` says why each series that has no phase has none."""

    series: Sequence[Series]
    modality: Modality
    rules: SeriesRules
    outliner: NetworkOutliner
    passed_over: dict[Series, str] = field(default_factory=dict)
    _scans: dict[Phase, Scan] = field(default_factory=dict)
    _labels: dict[Phase, Volume] = field(default_factory=dict)
    _registrations: dict[tuple[Phase, Phase], Registration] = field(default_factory=dict)

    @cached_property
    def phases(self) -> dict[Phase, tuple[Candidate, Told]]:
        """The best series of each phase that is certain."""
        gauges: dict[int, tuple[Candidate, Gauge]] = {}
        own = (whole for whole in self.series if text(whole.header, "Modality") == self.modality)
        for number, series in enumerate(part for whole in own for part in split_acquisitions(whole)):
            try:
                candidate = screen(series, self.rules, self.modality)
                rough = self.outliner.survey(read_scan(build_stack(candidate.frames)).volume)
            except Declined as reason:
                self.passed_over[series] = str(reason)
            else:
                gauges[number] = candidate, gauge(rough.image, rough.outlines, candidate.frames)
        found = zip(
            (c for c, _ in gauges.values()), tell_phases([g for _, g in gauges.values()]), strict=True
        )
        phases: dict[Phase, tuple[Candidate, Told]] = {}
        # The rank's first part is against a contrast agent.
        for candidate, told in sorted(found, key=lambda pair: (pair[0].rank[1:], pair[0].series.uid)):
            if told.phase is None:
                self.passed_over[candidate.series] = f"its phase is uncertain ({told.evidence})"
            elif phases.setdefault(told.phase, (candidate, told))[0] is not candidate:
                self.passed_over[candidate.series] = f"another series of the {told.phase} phase suits better"
        return phases

    def check_has(self, needed: Sequence[Phase]) -> None:
        if missing := [phase for phase in needed if phase not in self.phases]:
            found = f"found: {', '.join(phase for phase in Phase if phase in self.phases) or 'none'}"
            doubts = [
                f"series {s.number or '?'}: {why}" for s, why in self.passed_over.items() if _could_be_it(why)
            ]
            named = " and ".join(filter(None, (", ".join(missing[:-1]), missing[-1]))) + " phase"
            named += "s" * (len(missing) > 1)
            raise PhasesMissing(f"the study lacks the {named} ({'; '.join([found, *doubts[:3]])})")

    def scan(self, phase: Phase) -> Scan:
        if phase not in self._scans:
            self._scans[phase] = read_scan(build_stack(self.phases[phase][0].frames))
        return self._scans[phase]

    def digest(self, phases: Sequence[Phase]) -> str:
        parts = (digest_of(self.scan(phase).stack.header, phase, self.scan(phase).volume) for phase in phases)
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


def _could_be_it(reason: str) -> bool:
    return reason.startswith(("its phase is uncertain", "slices are missing", "its slices", "an image"))
