"""The clinical facts that Hepanode knows, with their units and default windows."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from pydantic import Field

from analysis.plain import Plain
from models.tables.sheet import key

BILIRUBIN_UMOL, CREATININE_UMOL = 17.1, 88.4


class Window(Plain):
    """How many days before and after a scan a value may have been taken."""

    before: float = Field(ge=0, le=3650)
    after: float = Field(ge=0, le=3650)


class Memory(Enum):
    """What becomes of a "yes" as time passes. A "no" always goes stale."""

    PASSES = auto()
    LASTS = auto()  # until a "no" nearer to the scan
    HISTORY = auto()  # for ever, and only from before the scan


@dataclass(frozen=True)
class Fact:
    name: str
    words: str
    window: Window
    aliases: str = ""


@dataclass(frozen=True)
class Flag(Fact):
    memory: Memory = Memory.PASSES

    @property
    def choices(self) -> dict[int, str]:
        return {1: "yes", 0: "no"}


@dataclass(frozen=True)
class Grade(Fact):
    """Grade 0 is none, and any other says that `flag` is present. `levels` spells each grade."""

    flag: str = ""
    levels: tuple[str, ...] = ()

    @property
    def choices(self) -> dict[int, str]:
        words = (level.split()[0] for level in self.levels)
        return {n: f"{n}, {word}" if len(word) > 3 else str(n) for n, word in enumerate(words)}


@dataclass(frozen=True)
class Amount(Fact):
    """`units` gives how many of each make one of the first. A value outside `limits` is a slip of unit or pen."""

    units: Mapping[str, float] = field(default_factory=dict)
    limits: tuple[float, float] = (0, 0)
    also_shown: str | None = None

    @property
    def unit(self) -> str:
        return next(iter(self.units))

    def per_unit(self, unit: str) -> float | None:
        return next((n for known, n in self.units.items() if _unit_key(known) == _unit_key(unit)), None)


def _unit_key(unit: str) -> str:
    """Without what varies in writing: 10^9/L, x10E9/l and the 10_9_l of a column's name are one unit."""
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("\u03bc", "u")
    plain = re.sub(r"^[x×*]\s*(?=10)|(?<=10)e(?=\d)|[\s_^*(){}\[\].,]", "", plain)
    return re.sub(r"^/|^per(?=.l$)", "1", plain).replace("/", "")


LAB, ACUTE, CHRONIC = Window(before=7, after=2), Window(before=30, after=1), Window(before=365, after=30)
ENZYME = {"U/L": 1, "IU/L": 1, "ukat/L": 1 / 60, "umol/(s*L)": 1 / 60}
COUNT = dict.fromkeys("x10^9/L 10^3/uL 10^3/mm3 K/uL thou/uL G/L Gpt/L /nL".split(), 1)
FACTS: dict[str, Fact] = {
    fact.name: fact
    for fact in (
        Amount(
            *("bilirubin", "bilirubin", LAB, "bili total_bilirubin bilirubin_total tbil tbili"),
            *({"mg/dL": 1, "umol/L": BILIRUBIN_UMOL, "mg/L": 10}, (0.01, 100), "umol/L"),
        ),
        Amount(
            *("creatinine", "creatinine", LAB, "crea creat serum_creatinine"),
            {"mg/dL": 1, "umol/L": CREATININE_UMOL, "mmol/L": CREATININE_UMOL / 1000, "mg/L": 10},
            *((0.05, 40), "umol/L"),
        ),
        Amount("inr", "INR", LAB, "pt_inr", dict.fromkeys(("", "1", "INR", "ratio"), 1), (0.5, 30)),
        Amount("sodium", "sodium", LAB, "na", {"mmol/L": 1, "mEq/L": 1}, (90, 200)),
        Amount("albumin", "albumin", LAB, "alb", {"g/dL": 1, "g/L": 10}, (0.3, 8), "g/L"),
        Amount("ast", "AST", LAB, "asat got sgot", ENZYME, (0.5, 50000)),
        Amount(
            "ast_upper_limit", "AST upper limit", Window(before=365, after=2), "ast_uln", ENZYME, (10, 100)
        ),
        Amount("alt", "ALT", LAB, "alat gpt sgpt", ENZYME, (0.5, 50000)),
        Amount("platelets", "platelets", LAB, "plt platelet_count", COUNT | {"/uL": 1000}, (0.5, 3000)),
        Amount("egfr", "eGFR", LAB, "", {"mL/min/1.73m2": 1}, (0.5, 250)),
        Amount("ggt", "GGT", LAB, "gamma_gt", ENZYME, (0.5, 50000)),
        Amount("total_protein", "total protein", LAB, "protein", {"g/dL": 1, "g/L": 10}, (1, 15), "g/L"),
        Amount(
            *("direct_bilirubin", "direct bilirubin", LAB, "bilirubin_direct dbil"),
            *({"mg/dL": 1, "umol/L": BILIRUBIN_UMOL, "mg/L": 10}, (0, 100), "umol/L"),
        ),
        Amount("ptt", "PTT", LAB, "aptt", {"s": 1, "sec": 1, "seconds": 1}, (10, 300)),
        Amount("afp", "AFP", Window(before=30, after=7), "", {"ng/mL": 1, "ug/L": 1}, (0.1, 1e7)),
        Flag("ascites", "ascites", Window(before=30, after=2)),
        Flag("peritonitis", "peritonitis", ACUTE, "sbp spontaneous_bacterial_peritonitis"),
        Flag(
            *("variceal_bleeding", "variceal bleeding", ACUTE),
            "evb variceal_bleed esophageal_variceal_bleeding variceal_hemorrhage",
        ),
        Flag("dialysis", "dialysis", Window(before=7, after=0)),
        Flag("cirrhosis", "cirrhosis", CHRONIC, "liver_cirrhosis", Memory.LASTS),
        Flag("mass", "mass in liver or spleen", CHRONIC, "liver_mass", Memory.LASTS),
        Flag("neurological_disease", "other neurological disease", CHRONIC, "", Memory.LASTS),
        Flag("encephalopathy", "HE so far", ACUTE, "he hepatic_encephalopathy", Memory.HISTORY),
        Flag("abdominal_surgery", "abdominal surgery", Window(before=365, after=1), "", Memory.HISTORY),
        Flag("chronic_liver_disease", "chronic liver disease", CHRONIC, "cld", Memory.LASTS),
        Flag("hcc", "HCC", CHRONIC, "hepatocellular_carcinoma", Memory.LASTS),
        Flag("hcc_untreated", "HCC not yet treated", Window(before=7, after=7)),
        Flag(
            "metastases", "extrahepatic metastases", Window(before=90, after=14), "metastasis", Memory.LASTS
        ),
        Flag("acute_pancreatitis", "acute pancreatitis", Window(before=7, after=2)),
        Flag("first_pancreatitis", "first episode of pancreatitis", Window(before=7, after=2)),
        Flag("fasted", "fasted and given water", Window(before=0.5, after=0.5)),
        Flag("admission", "admission", Window(before=30, after=7), "admitted"),
        Grade(
            *("ascites_grade", "ascites grade", Window(before=30, after=2), "", "ascites"),
            ("none absent no", "slight mild i", "moderate ii", "severe large tense iii"),
        ),
        Grade(
            *("he_grade", "HE grade", Window(before=7, after=0), "encephalopathy_grade west_haven"),
            *("encephalopathy", ("none absent no", "i", "ii", "iii", "iv")),
        ),
    )
}
_BY_KEY = {
    key(name): fact for fact in FACTS.values() for name in (fact.name, fact.words, *fact.aliases.split())
}
LASTING = tuple(f.name for f in FACTS.values() if isinstance(f, Flag) and f.memory is not Memory.PASSES)


def fact_named(name: str) -> Fact | None:
    return _BY_KEY.get(key(name))
