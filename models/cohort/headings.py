"""Finding which column of a cohort sheet or feature table serves which purpose."""

import re
from dataclasses import dataclass, field

from analysis.errors import SetupError
from models.clinical.facts import FACTS, Amount
from models.clinical.titles import titled
from models.recipes.recipe import Recipe, Target
from models.tables.sheet import Sheet, key
from models.tables.words import PATIENT_TITLES, SEX_TITLES

# Where a sheet has several of one purpose's names, the earliest counts: a column ID may only number the rows.
NAMES = {
    "patient_id": PATIENT_TITLES,
    "accession": "accession accession_number accessionnumber accession_no acc acc_no",
    "study_uid": "study_uid study_instance_uid studyinstanceuid studyuid",
    "centre": "centre center site hospital",
    "ended": "ended end follow_up_ended followup_ended how_ended how_it_ended end_reason end_of_follow_up",
    "death": "death died dead deceased",
    "transplant": "transplant transplanted liver_transplant",
    "age": "age age_years",
    "sex": SEX_TITLES,
    "corrected_masks": "corrected_masks corrected_mask masks mask",
}
FOLLOW_UP = r"(^|_)(follow_?up|fu)(_|$)|^(time|(time_)?(day|week|month|year)s)(_to_({})(_.*)?)?$"
SURVIVAL_TIME = r"^(os|(overall_)?survival)(_time)?_((day|week|month|year)s|time)$"


@dataclass(frozen=True)
class ColumnNames:
    """Columns that the user has named, where the usual names do not fit."""

    outcome: str | None = None
    time: str | None = None
    id: str | None = None
    # The one value of the outcome's column that means the event, where there are more than yes and no.
    event: str | None = None


def outcome_names(recipe: Recipe, named: ColumnNames) -> list[str]:
    # A "yes" under the heading of survival could as well mean that the patient lives.
    own = () if recipe.target is Target.SURVIVAL else (recipe.name, recipe.outcome)
    usual = ["outcome", *own, *recipe.outcome_columns, "target", "event"]
    return list(dict.fromkeys(map(key, [named.outcome] if named.outcome else usual)))


@dataclass
class Headings:
    """`columns` says which column serves which purpose; `problems` collects all that is wrong.

    Without `strict_units`, a column such as `bili` that states no unit is left alone, to serve as a feature.
    """

    sheet: Sheet
    recipe: Recipe
    named: ColumnNames
    strict_units: bool = True
    columns: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = {purpose: listed.split() for purpose, listed in NAMES.items()}
        names |= {flag: [flag, *FACTS[flag].aliases.split()] for flag in self.recipe.flags}
        if self.recipe.horizon_days is None:  # death is then the outcome itself, or beside the point
            del names["death"]
        names["outcome"] = outcome_names(self.recipe, self.named)
        for purpose, given in (("patient_id", self.named.id), ("follow_up", self.named.time)):
            if given:
                if self.sheet.find(given) is None:
                    raise SetupError(f"{self.sheet.path} has no column {given}")
                names[purpose] = [given]
        self.columns = {use: found for use, n in names.items() if (found := self.sheet.find(*n)) is not None}
        outcomes = [
            self.sheet.columns[i] for name in names["outcome"] if (i := self.sheet.find(name)) is not None
        ]
        if len(outcomes) > 1:
            self.problems.append(f"the outcome could be {' or '.join(outcomes)}; name one with --outcome")
        self._find_amounts()
        if self.is_timed and not self.named.time:
            pattern = FOLLOW_UP.format("|".join(outcome_names(self.recipe, ColumnNames())))
            follow_up = re.compile(pattern + f"|{SURVIVAL_TIME}" * (self.recipe.target is Target.SURVIVAL))
            rest = (i for i in range(len(self.sheet.columns)) if i not in self.columns.values())
            times = [i for i in rest if follow_up.search(key(self.sheet.columns[i])) and not self._is_date(i)]
            if len(times) > 1:
                listed = " or ".join(self.sheet.columns[i] for i in times)
                self.problems.append(f"the length of follow-up could be {listed}; name one with --time")
            self.columns |= {"follow_up": times[0]} if times else {}

    @property
    def is_timed(self) -> bool:
        return self.recipe.horizon_days is not None or self.recipe.target is Target.SURVIVAL

    def _find_amounts(self) -> None:
        for column, title in enumerate(self.sheet.columns):
            fact, unit = titled(title) or (None, "")
            if not (isinstance(fact, Amount) and fact.name in self.recipe.clinical):
                continue
            if fact.name in self.columns:
                self.problems.append(f"there are two columns for {fact.words}")
            elif unit or self.strict_units or fact.per_unit(""):
                self.columns[fact.name], self.units[fact.name] = column, unit

    @property
    def account(self) -> str:
        """What each column was taken for, for the user to check."""
        names = {use: self.sheet.columns[i] for use, i in self.columns.items()}
        return f"Columns used: {', '.join(name if name == use else f'{name} as {use}' for use, name in names.items())}."

    def _is_date(self, column: int) -> bool:
        return "date" in key(self.sheet.columns[column]).split("_")
