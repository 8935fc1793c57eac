"""The clinical scores' formulas. Bilirubin and creatinine are in mg/dL, albumin in g/dL, enzymes in U/L."""

from math import floor, log, log10, sqrt

from models.clinical.facts import BILIRUBIN_UMOL


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _points(score: float) -> int:
    return int(_within(floor(score + 0.5), 6, 40))


def child_pugh(bilirubin: float, albumin: float, inr: float, ascites_grade: float, he_grade: float) -> int:
    steps = (
        *(bilirubin >= 2, bilirubin > 3, albumin <= 3.5, albumin < 2.8, inr >= 1.7, inr > 2.3),
        *(ascites_grade >= 1, ascites_grade >= 2, he_grade >= 1, he_grade >= 3),
    )
    return 5 + sum(steps)


def child_pugh_class(points: float) -> str:
    return "A" if points <= 6 else "B" if points <= 9 else "C"


def meld(bilirubin: float, inr: float, creatinine: float, dialysis: float) -> int:
    kidney = log(4 if dialysis else _within(creatinine, 1, 4))
    return _points(9.57 * kidney + 3.78 * log(max(bilirubin, 1)) + 11.2 * log(max(inr, 1)) + 6.43)


def meld_na(bilirubin: float, inr: float, creatinine: float, sodium: float, dialysis: float) -> int:
    plain, deficit = meld(bilirubin, inr, creatinine, dialysis), 137 - _within(sodium, 125, 137)
    return _points(plain + 1.32 * deficit - 0.033 * plain * deficit) if plain > 11 else plain


def meld_3(
    female: bool,
    bilirubin: float,
    inr: float,
    creatinine: float,
    sodium: float,
    albumin: float,
    dialysis: float,
) -> int:
    liver, kidney = log(max(bilirubin, 1)), log(3 if dialysis else _within(creatinine, 1, 3))
    salt, protein = 137 - _within(sodium, 125, 137), 3.5 - _within(albumin, 1.5, 3.5)
    return _points(
        1.33 * female
        + (4.56 * liver + 0.82 * salt - 0.24 * salt * liver)
        + 9.09 * log(max(inr, 1))
        + (11.14 * kidney + 1.85 * protein - 1.83 * protein * kidney)
        + 6
    )


def albi(bilirubin: float, albumin: float) -> float:
    return 0.66 * log10(bilirubin * BILIRUBIN_UMOL) - 0.085 * albumin * 10


def albi_grade(score: float) -> int:
    return 1 if score <= -2.6 else 2 if score <= -1.39 else 3


def fib_4(age: float, ast: float, alt: float, platelets: float) -> float:
    return age * ast / (platelets * sqrt(alt))


def apri(ast: float, ast_upper_limit: float, platelets: float) -> float:
    return 100 * ast / ast_upper_limit / platelets


def egfr(female: bool, age: float, creatinine: float) -> float:
    """CKD-EPI 2021, in mL/min/1.73 m²."""
    knee, power = (0.7, -0.241) if female else (0.9, -0.302)
    ratio = creatinine / knee
    return float(142 * ratio ** (power if ratio < 1 else -1.2) * 0.9938**age * (1.012 if female else 1))
