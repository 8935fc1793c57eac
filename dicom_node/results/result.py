"""The result of one study. The SR, the summary and `result.json` all render this."""

import uuid
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from analysis.findings import Findings, Measurement
from analysis.plain import Plain
from analysis.regions.names import Region
from models.clinical.observation import Observation
from models.clinical.scores import Score
from models.recipes.recipe import Recipe
from models.risk import Risk

# The examination of the unenhanced abdomen. Each other is named after its recipe.
ORGANS = "organs"


def named_uid(name: str) -> str:
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, f'Hepanode {name}').int}"


def exam_name(recipe: Recipe) -> str:
    return recipe.name if recipe.has_own_exam else ORGANS


def exam_file(exam: str, name: str) -> str:
    """An examination's own file of a kind: seg.dcm for the organs, and seg-fibrosis.dcm for that recipe."""
    return name if exam == ORGANS else name.replace(".", f"-{exam}.")


class SeriesNote(Plain):
    """Has what the series was taken for in `use`, or why it was passed over in `reason`."""

    uid: str
    number: str
    description: str
    images: int
    use: str | None = None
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


class Exam(Plain):
    """One outlined series and what was measured on it. It has a SEG of its own, which can outlast a version."""

    name: str
    series: SeriesNote
    # Of the images, and of the corrections to their outlines.
    digest: str
    corrections: str = ""
    # That of the version which made the SEG.
    seed: str = ""
    outlined_by: str
    masks_supplied: bool
    findings: Findings

    def uid(self, name: str) -> str:
        return named_uid(f"{self.seed} {self.name} {name}")

    def file(self, name: str) -> str:
        return exam_file(self.name, name)


class Result(Plain):
    """Holds `exams` and what follows from them, or else the `failure` that kept anything from being measured."""

    format: Literal[1] = 1
    seed: str = ""
    version: int
    created: datetime
    replaces: Predecessor | None
    test_only: bool
    software: str
    study_uid: str
    scanned: datetime | None
    # Of the series' header and its fault, where there is no examination.
    digest: str = ""
    series: SeriesNote
    other_series: tuple[SeriesNote, ...]
    failure: str | None = None
    retracted: bool = False
    exams: tuple[Exam, ...] = ()
    # Why a recipe that is meant for the patient has nothing to score.
    obstacles: dict[str, str] = Field(default_factory=dict)
    risks: tuple[Risk, ...] = ()
    chart: Chart = Chart()
    change: Change | None = None
    # Why corrected outlines that came were not applied.
    unapplied: str | None = None
    # The features that each model needs, by the model's name.
    features: dict[str, dict[str, float]] = Field(default_factory=dict)

    def but(self, **changes: object) -> "Result":
        return self.model_copy(update=changes)

    def exam(self, name: str) -> Exam | None:
        return next((exam for exam in self.exams if exam.name == name), None)

    @property
    def findings(self) -> Findings | None:
        """Those of the first examination, which is that of the organs if there is one."""
        return self.exams[0].findings if self.exams else None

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
        liver, spleen = [found.mean_hu for found in self.liver_and_spleen or ()] or (None, None)
        return None if liver is None or spleen is None else liver - spleen

    @property
    def substance(self) -> str:
        """All that the result says, apart from when, after what, and by which way a value came."""
        left_out: dict[str, Any] = dict.fromkeys("seed version created replaces other_series".split(), True)
        left_out |= {"series": {"images"}, "chart": {"values", "refusals"}}
        left_out["exams"] = {"__all__": {"seed": True, "series": {"images"}}}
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
        return self.but(version=old.version + 1, created=now, replaces=replaced)

    def _news_after(self, old: "Result") -> str | None:
        pairs = [(exam, old.exam(exam.name)) for exam in self.exams]
        if not (self.exams and old.exams):
            return None
        if any(before and now.digest != before.digest for now, before in pairs):
            return "new or changed images"
        if any(before is None for _, before in pairs):
            return "a further analysis"
        if any(before and now.corrections != before.corrections for now, before in pairs):
            return "corrected outlines"
        news = {
            "new clinical data": self.chart.values != old.chart.values,
            "comparison with an earlier study": self.change != old.change and self.risks == old.risks,
            "a failed correction": self.unapplied != old.unapplied and self.unapplied,
        }
        return next((words for words, is_so in news.items() if is_so), None)

    def sealed(self, variant: str = "") -> "Result":
        """Fix the seed of its UIDs. A result that is made again, as after a restore, is then no duplicate."""
        seed = named_uid(f"{self.version} {variant} {self.substance}")
        exams = tuple(exam.model_copy(update={"seed": exam.seed or seed}) for exam in self.exams)
        return self.but(seed=seed, exams=exams)

    def keeps(self, exam: Exam) -> bool:
        """Whether the examination's SEG is that of the version before."""
        return exam.seed != self.seed

    def uid(self, name: str) -> str:
        return named_uid(f"{self.seed} {name}")
