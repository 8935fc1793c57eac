"""Further models with made-up coefficients."""

from analysis.findings import Method
from analysis.scan_kinds import Phase
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from tests.support.bench import MODEL

THREE = (Phase.UNENHANCED, Phase.ARTERIAL, Phase.PORTAL)
MEAN = "original_firstorder_Mean"


def model(recipe, *features, criteria=(), **method):
    terms = tuple(Term(feature=feature, mean=0, scale=1, coefficient=0.001) for feature in features)
    changes = {"recipe": recipe, "criteria": criteria, "integrated": None, "method": Method(**method)}
    return MODEL.model_copy(update=changes | {"radiomics": Predictor(intercept=0, terms=terms)})


FIBROSIS = model(
    "fibrosis", *(f"right_lobe_slice.{phase}.{MEAN}" for phase in THREE), criteria=("chronic liver disease",)
)
PANCREATITIS = model("pancreatitis", f"pancreas.{MEAN}", "peripancreatic_region.logarithm_glrlm_RunEntropy")
HCC = model("hcc-survival", f"liver.portal.{MEAN}")


def answers(result):
    return {risk.recipe: risk.withheld[0] if risk.withheld else "scored" for risk in result.risks}
