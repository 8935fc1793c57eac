"""Which fact a column holds, and in which unit, from its title."""

import re
from collections.abc import Callable

from models.clinical.facts import Amount, Fact, fact_named

# What may stand in brackets behind a grade. "(ever)" or "(points)" would change its meaning.
GRADES = re.compile(r"(?i)0 ?(-|to) ?[34]")
# Finds the fact for a name that Hepanode does not know itself, such as a LOINC code.
Lookup = Callable[[str], Fact | None]


def titled(title: str, lookup: Lookup = fact_named) -> tuple[Fact, str] | None:
    """A title is a name, perhaps with a unit: "Bilirubin (mg/dL)" or bilirubin_mg_dl, but not bilirubin_urine."""
    if fact := lookup(title):
        return fact, ""
    for gap in reversed(list(re.finditer(r"[\s_,(\[]+", title[:100]))):
        fact, rest = lookup(title[: gap.start()]), title[gap.end() :].removeprefix("in ").rstrip(")]")
        if isinstance(fact, Amount) and (fact.per_unit(rest) or re.fullmatch(r"[^\s(\[]*/[^(\[]*", rest)):
            return fact, rest
        if fact and not isinstance(fact, Amount) and gap[0].endswith("(") and GRADES.fullmatch(rest):
            return fact, ""
    return None
