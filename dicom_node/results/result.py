"""The result of one study. The SR, the summary and `result.json` all render this."""

import uuid
from datetime import datetime
from typing import Any, Literal

from analysis.findings import Findings, Measurement
from analysis.plain import Plain
from analysis.regions.names import Region
from models.clinical.observation import Observation
from models.clinical.scores import Score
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
    # What the new version has that this one had not, in a few words.
    why: str | None = None


class Chart(Plain):
    """The clinical values that were used. `refusals` say why other data under the patient's ID was not."""

    values: tuple[Observation, ...] = ()
    scores: tuple[Score, ...] = ()
    refusals: tuple[str, ...] = ()


class Change(Plain):
    """What an earlier study found: the regions that both saw whole, and each risk from the same model."""

    scanned: datetime
    volumes_ml: dict[Region, float]
    probabilities: dict[str, float]
    other_weights: bool


class Result(Plain):
    """Holds `findings`, or else the `failure` that kept anything from being measured."""

    format: Literal[1] = 1
    seed: str = ""
    # The seed of the version that made the SEG, which a revision of the report leaves standing.
    outline_seed: str = ""
    version: int
    created: datetime
    replaces: Predecessor | None
    test_only: bool
    software: str
    outlined_by: str
    masks_supplied: bool
    study_uid: str
    scanned: datetime | None
    # Of the images, and of the corrections to their outlines.
    digest: str
    corrections: str = ""
    series: SeriesNote
    passed_over: tuple[SeriesNote, ...]
    failure: str | None = None
    retracted: bool = False
    findings: Findings | None = None
    risks: tuple[Risk, ...] = ()
    chart: Chart = Chart()
    change: Change | None = None
    # Why corrected outlines that came were not applied.
    unapplied: str | None = None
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
        """All that the result says, apart from when, after what, and by which way a value came."""
        left_out: dict[str, Any] = dict.fromkeys(
            "seed outline_seed version created replaces passed_over".split(), True
        )
        left_out |= {"series": {"images"}, "chart": {"values", "refusals"}}
        values = [(value.name, value.shown, value.time.date().isoformat()) for value in self.chart.values]
        return f"{self.model_dump_json(exclude=left_out)} {values}"

    def succeeding(self, old: "Result | None", now: datetime) -> "Result":
        if old is None:
            return self
        replaced = Predecessor(
            version=old.version,
            created=old.created,
            report_uid=old.uid("report"),
            report_series_uid=old.uid("report series"),
            why=self._news_after(old),
        )
        return self.model_copy(update={"version": old.version + 1, "created": now, "replaces": replaced})

    def _news_after(self, old: "Result") -> str | None:
        if not (self.findings and old.findings):
            return None
        if self.digest != old.digest:
            return "new or changed images"
        if self.corrections != old.corrections:
            return "corrected outlines"
        news = {
            "new clinical data": self.chart.values != old.chart.values,
            "an earlier study": self.change != old.change and self.risks == old.risks,
            "a correction that failed": self.unapplied != old.unapplied and self.unapplied,
        }
        return next((words for words, is_so in news.items() if is_so), None)

    def sealed(self, variant: str = "") -> "Result":
        """Fix the seed of its UIDs. A result that is made again, as after a restore, is then no duplicate."""
        seed = named_uid(f"{self.version} {variant} {self.substance}")
        return self.model_copy(update={"seed": seed, "outline_seed": self.outline_seed or seed})

    @property
    def keeps_outlines(self) -> bool:
        """Whether its SEG is that of the version before."""
        return self.outline_seed != self.seed

    def uid(self, name: str) -> str:
        return named_uid(f"{self.seed} {name}")

    def outline_uid(self, name: str) -> str:
        return named_uid(f"{self.outline_seed} {name}")
