"""Giving a scan its probability, or the reasons why it gets none."""

from collections.abc import Mapping, Sequence

from analysis.findings import BOX_RULE, SUPPLIED, Findings
from analysis.regions.names import REGION_RULE
from models.bundle import INTEGRATED, RADIOMICS, AnyPredictor, Bundle, imaging_terms
from models.clinical.baseline import CLINICAL_INPUTS, Baseline
from models.clinical.criteria import ADULT, Criterion, check, defines_population
from models.clinical.facts import FACTS
from models.clinical.scores import ADULT_YEARS
from models.domain import Conditions, far_from_training
from models.feature_names import in_words, region_of
from models.predictors.logistic import Predictor
from models.predictors.terms import Term
from models.recipes.recipe import Recipe
from models.risk import Contribution, ModelCard, Risk

MOST_IMPUTED_WEIGHT = 0.25
BY_DATA = "the clinical data"
CHILD = f"the patient is under {ADULT_YEARS}"


def without_model(recipe: Recipe, reason: str | None = None) -> Risk:
    return _blank(recipe, recipe.population).model_copy(
        update={"withheld": (reason or f"no {recipe.abbreviation} model is installed",)}
    )


def score(
    bundle: Bundle,
    findings: Findings,
    features: Mapping[str, float],
    indication: str | None,
    known: Baseline | None = None,
) -> Risk:
    """`indication` says who vouches that the patient is one that the model is for, or is None."""
    known = known or Baseline(age=findings.acquisition.age)
    name, notes = _choose_predictor(bundle, known)
    predictor = bundle.predictors[name]
    checks = {words: check(words, known) for words in (ADULT, *bundle.criteria)}
    criteria = {words: found.state for words, found in checks.items()}
    indication, withheld = _population(bundle, criteria, indication)
    card = ModelCard(
        name=bundle.name,
        source=bundle.source,
        test_only=bundle.test_only,
        threshold=predictor.threshold if isinstance(predictor, Predictor) else None,
        validation=predictor.validation,
    )
    inputs = [found.fact for found in checks.values() if found.fact]
    risk = _blank(bundle.about, bundle.population).model_copy(
        update={"model": card, "indication": indication, "criteria": criteria, "inputs": tuple(inputs)}
    )

    imaging = imaging_terms(predictor)
    withheld += scan_objections(findings) + _method_objections(bundle, findings)
    withheld += _region_objections(bundle.about, imaging, findings, features)
    if not withheld:  # a cut or wrong outline would also look unusual, which adds nothing to its reason
        withheld = far_from_training(imaging, bundle.domain, features, Conditions.of(findings))
    if withheld:
        return risk.model_copy(update={"withheld": tuple(dict.fromkeys(withheld))})

    clinical = {need: known.number(need) or 0 for need in _clinical_inputs(predictor)}
    values = {**features, **clinical}
    if imputed := sorted({region_of(term.feature).words for term in imaging if term.feature not in values}):
        notes.append(f"Not found or not measurable, so taken as the training average: {', '.join(imputed)}.")
    used = (*inputs, *(need for need in clinical if need in FACTS))
    answer = (
        _probability(predictor, values)
        if isinstance(predictor, Predictor)
        else {"rating": predictor.rate(values, bundle.file)}
    )
    return risk.model_copy(update={"predictor": name, "inputs": used, "notes": tuple(notes), **answer})


def is_meant_for(bundle: Bundle, indication: str | None, known: Baseline) -> bool:
    """Whether the indication is confirmed, and nothing contradicts it."""
    criteria = {words: check(words, known).state for words in (ADULT, *bundle.criteria)}
    return _population(bundle, criteria, indication)[0] is not None


def _probability(predictor: Predictor, values: Mapping[str, float]) -> dict[str, object]:
    def words(name: str) -> str:
        return f"No {FACTS[name].words}" if name in FACTS and not values[name] else in_words(name)

    contributions = (
        Contribution(
            feature=t.feature,
            words=words(t.feature),
            value=values.get(t.feature),
            log_odds=t.log_odds(values),
        )
        for t in predictor.terms
    )
    return {
        "probability": predictor.probability(values),
        "interval": predictor.interval(values),
        "contributions": tuple(sorted(contributions, key=lambda c: -abs(c.log_odds))),
    }


def _clinical_inputs(predictor: AnyPredictor) -> list[str]:
    return [term.feature for term in predictor.terms if term.feature in CLINICAL_INPUTS]


def _choose_predictor(bundle: Bundle, known: Baseline) -> tuple[str, list[str]]:
    """Its name, and what the report says about the choice."""
    if bundle.integrated is None and not bundle.about.clinical:
        return RADIOMICS, []
    if bundle.integrated is None:
        why = "this model takes no clinical data"
    elif (tested := bundle.integrated.validation) and not tested.beats_chance:
        why = "with clinical data, this model is not shown to be better than chance"
    elif missing := [name for name in _clinical_inputs(bundle.integrated) if known.number(name) is None]:
        listed = (FACTS[name].words if name in FACTS else name.replace("male", "sex") for name in missing)
        why = f"not known for the time of the scan: {', '.join(listed)}"
    else:
        return INTEGRATED, []
    return RADIOMICS, [f"From the images alone; {why}."]


def _population(
    bundle: Bundle, criteria: Mapping[str, Criterion], vouched_by: str | None
) -> tuple[str | None, list[str]]:
    """Who confirms the indication, and what stands against it. Data that contradicts it beats anyone's word."""
    if against := [words for words, state in criteria.items() if state is Criterion.NOT_MET]:
        unmet = f"the clinical data puts the patient outside the model's population (not met: {', '.join(against)})"
        return None, [CHILD if against[0] == ADULT else unmet]
    defining = [state for words, state in criteria.items() if defines_population(words)]
    confirmed = vouched_by or (BY_DATA if set(defining) == {Criterion.MET} else None)
    unconfirmed = f"the indication is not confirmed (the model is only for {bundle.population})"
    return confirmed, [] if confirmed else [unconfirmed]


def scan_objections(findings: Findings) -> list[str]:
    """What keeps a scan from being scored or trained on, whatever the model."""
    age = findings.acquisition.age
    child = [CHILD] if age is not None and age < ADULT_YEARS else []
    return child + findings.faults


def _blank(recipe: Recipe, population: str) -> Risk:
    return Risk(
        recipe=recipe.name,
        outcome=recipe.outcome,
        abbreviation=recipe.abbreviation,
        title=recipe.title,
        population=population,
    )


def _method_objections(bundle: Bundle, findings: Findings) -> list[str]:
    method, drawn_by = bundle.method, findings.origin.weights
    objections = []
    if bundle.phantoms_only and not findings.acquisition.phantom:
        objections.append("the model was fitted on generated phantoms and scores nothing else")
    if (method.region_rule, method.box_rule) != (REGION_RULE, BOX_RULE):
        objections.append("the model was trained on regions as another version of Hepanode drew them")
    if method.drawn and findings.stand_in:
        objections.append(
            f"the model needs the {findings.stand_in.words} drawn by hand, as it was in training"
        )
    # A drawn region is another region, and no better outline of its stand-in.
    unexpected = None if method.drawn or findings.stand_in else bundle.about.protocol.drawn
    if unexpected and unexpected in map(region_of, bundle.features):
        objections.append(
            f"the {unexpected.words} was drawn by hand, but the model was trained on automatic ones"
        )
    if method.weights not in (None, drawn_by):
        trained, now = (
            "supplied masks" if w == SUPPLIED else f"weights {w}" for w in (method.weights, drawn_by)
        )
        objections.append(f"the model was trained on outlines from {trained}, and these are from {now}")
    return objections


def _region_objections(
    recipe: Recipe, terms: Sequence[Term], findings: Findings, features: Mapping[str, float]
) -> list[str]:
    objections = findings.cuts({region_of(term.feature) for term in terms})
    imputed_weight, imputed = 0.0, set()
    for term in terms:
        region = region_of(term.feature)
        if term.feature in features:
            continue
        if region in recipe.imputable:
            imputed_weight += abs(term.coefficient)
            imputed.add(region.words)
        else:
            fault = "could not be measured as the model needs" if findings.of(region) else "was not found"
            objections.append(f"the {region.words} {fault}")
    weight = sum(abs(term.coefficient) for term in terms)
    if imputed_weight > MOST_IMPUTED_WEIGHT * weight:
        objections.append(
            f"{imputed_weight / weight:.0%} of the model rests on regions that were not found "
            f"({', '.join(sorted(imputed))})"
        )
    return objections
