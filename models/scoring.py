"""Giving a scan its probability, or the reasons why it gets none."""

from collections.abc import Mapping

from analysis.findings import BOX_RULE, SUPPLIED, Findings
from analysis.regions.names import REGION_RULE
from models.bundle import Bundle
from models.domain import Conditions, far_from_training
from models.feature_names import in_words, region_of
from models.recipes.recipe import Recipe
from models.risk import Contribution, Criterion, ModelCard, Risk

ADULT_YEARS = 18
MOST_IMPUTED_WEIGHT = 0.25


def without_model(recipe: Recipe) -> Risk:
    return _blank(recipe, recipe.population).model_copy(
        update={"withheld": (f"no {recipe.abbreviation} model is installed",)}
    )


def score(bundle: Bundle, findings: Findings, features: Mapping[str, float], indication: str | None) -> Risk:
    """`indication` says who confirmed that the patient is one that the model is for, or is None."""
    predictor, age = bundle.radiomics, findings.acquisition.age
    adult = Criterion.UNKNOWN if age is None else Criterion.MET if age >= ADULT_YEARS else Criterion.NOT_MET
    card = ModelCard(
        name=bundle.name,
        source=bundle.source,
        test_only=bundle.test_only,
        threshold=predictor.threshold,
        validation=predictor.validation,
    )
    criteria = {"adult": adult} | dict.fromkeys(bundle.criteria, Criterion.UNKNOWN)
    risk = _blank(bundle.about, bundle.population).model_copy(
        update={"model": card, "indication": indication, "criteria": criteria}
    )

    withheld = []
    if indication is None:
        withheld.append(f"the indication is not confirmed (the model is only for {bundle.population})")
    withheld += scan_objections(findings) + _method_objections(bundle, findings)
    withheld += _region_objections(bundle, findings, features)
    if not withheld:  # a cut or wrong outline would also look unusual, which adds nothing to its reason
        withheld = far_from_training(predictor.terms, bundle.domain, features, Conditions.of(findings))
    if withheld:
        return risk.model_copy(update={"withheld": tuple(dict.fromkeys(withheld))})

    contributions = [
        Contribution(
            feature=term.feature,
            words=in_words(term.feature),
            value=features.get(term.feature),
            log_odds=term.log_odds(features),
        )
        for term in predictor.terms
    ]
    notes = ["From the images alone: ascites, peritonitis and variceal bleeding are not known to the node."]
    if imputed := sorted({region_of(c.feature).words for c in contributions if c.value is None}):
        notes.append(f"Not found or not measurable, so taken as the training average: {', '.join(imputed)}.")
    return risk.model_copy(
        update={
            "probability": predictor.probability(features),
            "interval": predictor.interval(features),
            "contributions": tuple(sorted(contributions, key=lambda c: -abs(c.log_odds))),
            "notes": tuple(notes),
        }
    )


def scan_objections(findings: Findings) -> list[str]:
    """What keeps a scan from being scored or trained on, whatever the model."""
    age = findings.acquisition.age
    child = [f"the patient is under {ADULT_YEARS}"] if age is not None and age < ADULT_YEARS else []
    return child + findings.faults


def _blank(recipe: Recipe, population: str) -> Risk:
    return Risk(
        recipe=recipe.name,
        outcome=recipe.outcome,
        abbreviation=recipe.abbreviation,
        horizon=recipe.horizon,
        population=population,
    )


def _method_objections(bundle: Bundle, findings: Findings) -> list[str]:
    method, drawn_by = bundle.method, findings.origin.weights
    objections = []
    if bundle.phantoms_only and not findings.acquisition.phantom:
        objections.append("the model was fitted on generated phantoms and scores nothing else")
    if (method.region_rule, method.box_rule) != (REGION_RULE, BOX_RULE):
        objections.append("the model was trained on regions as another version of Hepanode drew them")
    if method.weights not in (None, drawn_by):
        trained, now = (
            "supplied masks" if w == SUPPLIED else f"weights {w}" for w in (method.weights, drawn_by)
        )
        objections.append(f"the model was trained on outlines from {trained}, and these are from {now}")
    return objections


def _region_objections(bundle: Bundle, findings: Findings, features: Mapping[str, float]) -> list[str]:
    objections = findings.cuts({region_of(name) for name in bundle.features})
    imputed_weight, imputed = 0.0, set()
    for term in bundle.radiomics.terms:
        region = region_of(term.feature)
        if term.feature in features:
            continue
        if region in bundle.about.imputable:
            imputed_weight += abs(term.coefficient)
            imputed.add(region.words)
        else:
            fault = "could not be measured as the model needs" if findings.of(region) else "was not found"
            objections.append(f"the {region.words} {fault}")
    weight = sum(abs(term.coefficient) for term in bundle.radiomics.terms)
    if imputed_weight > MOST_IMPUTED_WEIGHT * weight:
        objections.append(
            f"{imputed_weight / weight:.0%} of the model rests on regions that were not found "
            f"({', '.join(sorted(imputed))})"
        )
    return objections
