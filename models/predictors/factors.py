"""The clinical factors of a staging model: values as they are measured, and what is derived from them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from models.clinical import formulas
from models.clinical.facts import FACTS

LOW_ALBUMIN_G_DL = 4.0


@dataclass(frozen=True)
class Factor:
    words: str
    inputs: tuple[str, ...]
    formula: Callable[..., float | None] = float

    def of(self, values: Mapping[str, float]) -> float | None:
        known = all(name in values for name in self.inputs)
        return self.formula(*(values[name] for name in self.inputs)) if known else None


def _globulin(albumin: float, protein: float) -> float | None:
    return protein - albumin if protein > albumin else None


def _ratio(albumin: float, protein: float) -> float | None:
    globulin = _globulin(albumin, protein)
    return globulin and albumin / globulin


def _ratio_if_low(albumin: float, protein: float) -> float | None:
    return _ratio(albumin, protein) if albumin <= LOW_ALBUMIN_G_DL else 0.0


PROTEINS = ("albumin", "total_protein")
DEMOGRAPHIC = {"age": Factor("age", ("age",)), "male": Factor("male sex", ("male",))}
LABORATORY = {
    **{
        name: Factor(FACTS[name].words, (name,))
        for name in "ast alt ggt platelets albumin bilirubin inr".split()
    },
    "globulin": Factor("globulin", PROTEINS, _globulin),
    "ggt_to_platelets": Factor("GGT/PLT", ("ggt", "platelets"), lambda ggt, platelets: ggt / platelets),
    "albumin_to_globulin": Factor("A/G", PROTEINS, _ratio),
    "low_albumin_to_globulin": Factor("A/G where albumin is at most 40 g/L", PROTEINS, _ratio_if_low),
}
SERUM_INDICES = {
    "apri": Factor("APRI", ("ast", "ast_upper_limit", "platelets"), formulas.apri),
    "fib_4": Factor("FIB-4", ("age", "ast", "alt", "platelets"), formulas.fib_4),
}
FACTORS = DEMOGRAPHIC | LABORATORY | SERUM_INDICES


def inputs_of(factors: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for factor in factors for name in FACTORS[factor].inputs))
