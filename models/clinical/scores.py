"""Each clinical score whose inputs are known."""

from collections.abc import Callable, Iterator
from functools import partial

from analysis.plain import Plain
from models.clinical import formulas
from models.clinical.baseline import Baseline

ADULT_YEARS = 18
MELD_INPUTS = ("bilirubin", "inr", "creatinine")
CHILD_PUGH_INPUTS = ("bilirubin", "albumin", "inr", "ascites_grade", "he_grade")


class Score(Plain):
    """With `on_dialysis`, nobody has said if the patient is on it, and `value` holds only if they are not."""

    name: str
    value: float
    band: str | None = None
    on_dialysis: float | None = None
    inputs: tuple[str, ...]


def clinical_scores(known: Baseline) -> list[Score]:
    """None for a child, since the formulas are for adults."""
    if known.age is not None and known.age < ADULT_YEARS:
        return []
    return [score for score in _attempts(known) if score]


def estimated_gfr(known: Baseline) -> Callable[[float], float] | None:
    """As a function of creatinine, where age and sex are known."""
    return partial(formulas.egfr, known.sex == "F", known.age) if known.sex and known.age else None


def _attempts(known: Baseline) -> Iterator[Score | None]:
    def score(
        name: str, formula: Callable[..., float], *inputs: str, band: Callable[[float], str] | None = None
    ) -> Score | None:
        value = known.settled(formula, *inputs)
        if value is None:
            return None
        return Score(name=name, value=round(value, 3), band=band(value) if band else None, inputs=inputs)

    def meld(name: str, formula: Callable[..., float], *inputs: str) -> Score | None:
        if "dialysis" in known.values:
            return score(name, formula, *inputs, "dialysis")
        off, on = (score(name, partial(formula, dialysis=state), *inputs) for state in (False, True))
        return off and on and off.model_copy(update={"on_dialysis": None if on == off else on.value})

    yield score(
        "Child-Pugh",
        formulas.child_pugh,
        *CHILD_PUGH_INPUTS,
        band=lambda n: f"class {formulas.child_pugh_class(n)}",
    )
    yield meld("MELD", formulas.meld, *MELD_INPUTS)
    yield meld("MELD-Na", formulas.meld_na, *MELD_INPUTS, "sodium")
    if known.sex:
        yield meld("MELD 3.0", partial(formulas.meld_3, known.sex == "F"), *MELD_INPUTS, "sodium", "albumin")
    yield score(
        "ALBI", formulas.albi, "bilirubin", "albumin", band=lambda n: f"grade {formulas.albi_grade(n)}"
    )
    if known.age:
        yield score("FIB-4", partial(formulas.fib_4, known.age), "ast", "alt", "platelets")
    yield score("APRI", formulas.apri, "ast", "ast_upper_limit", "platelets")
    if formula := estimated_gfr(known):
        yield score("eGFR", formula, "creatinine")
