"""The result of one study. The SR, the summary and `result.json` all render this."""

import uuid
from datetime import datetime
from typing import Literal

from analysis.findings import Findings, Measurement
from analysis.plain import Plain
from analysis.regions.names import Region
from models.risk import Risk


def named_uid(name: str) -> str:
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, f'Hepanode {name}').int}"


class SeriesNote(Plain):
    """`reason` says why the series was passed over; it is None for the chosen one."""

    uid: str
    number: str
    description: str
    images: int
    reason: str | None = None


class Predecessor(Plain):
    version: int
    created: datetime
    report_uid: str
    report_series_uid: str


class Result(Plain):
    """Holds `findings`, or else the `failure` that kept anything from being measured."""

    format: Literal[1] = 1
    seed: str = ""
    version: int
    created: datetime
    replaces: Predecessor | None
    test_only: bool
    software: str
    outlined_by: str
    masks_supplied: bool
    study_uid: str
    digest: str
    series: SeriesNote
    passed_over: tuple[SeriesNote, ...]
    failure: str | None = None
    retracted: bool = False
    findings: Findings | None = None
    risks: tuple[Risk, ...] = ()
    # The features that each model needs, by the model's name.
    features: dict[str, dict[str, float]] = {}  # noqa: RUF012 - pydantic copies defaults

    @property
    def measurements(self) -> tuple[Measurement, ...]:
        return self.findings.measurements if self.findings else ()

    @property
    def liver_and_spleen(self) -> tuple[Measurement, Measurement] | None:
        """Both, if both outlines are plausible."""
        sound = {found.region: found for found in self.measurements if not found.implausible}
        return (
            (sound[Region.LIVER], sound[Region.SPLEEN])
            if {Region.LIVER, Region.SPLEEN} <= set(sound)
            else None
        )

    @property
    def volume_ratio(self) -> float | None:
        pair = self.liver_and_spleen
        return pair[0].volume_ml / pair[1].volume_ml if pair and not any(m.partial for m in pair) else None

    @property
    def attenuation_difference(self) -> float | None:
        pair = self.liver_and_spleen
        return pair[0].mean_hu - pair[1].mean_hu if pair else None

    @property
    def substance(self) -> str:
        """All that the result says, apart from when and after what."""
        return self.model_dump_json(
            exclude={
                "seed": True,
                "version": True,
                "created": True,
                "replaces": True,
                "passed_over": True,
                "series": {"images"},
            }
        )

    def sealed(self, variant: str = "") -> "Result":
        """Fix the seed of its UIDs. A result that is made again, as after a restore, is then no duplicate."""
        return self.model_copy(update={"seed": named_uid(f"{self.version} {variant} {self.substance}")})

    def uid(self, name: str) -> str:
        return named_uid(f"{self.seed} {name}")

    def as_predecessor(self) -> Predecessor:
        report_uid, series_uid = self.uid("report"), self.uid("report series")
        return Predecessor(
            version=self.version, created=self.created, report_uid=report_uid, report_series_uid=series_uid
        )
