"""A staging report's figures as JSON."""

from typing import Any

from models.bundle import RADIOMICS
from models.ordinal.ratings import Ratings
from models.statistics.ordinal import spearman


def headline(ratings: Ratings, prefix: str = "") -> dict[str, Any]:
    own = of_set(ratings)[RADIOMICS]
    return {
        **{prefix + key: own[key] for key in ("auc", "auc_interval", "obuchowski", "obuchowski_interval")},
        "patients": len(ratings.cohort),
        "events": int(ratings.cohort.event.sum()),
        "share_far_from_training": float(ratings.far.mean()),
    }


def of_set(ratings: Ratings) -> dict[str, Any]:
    return {model: _of_model(ratings, model) for model in ratings.models}


def _of_model(ratings: Ratings, model: str) -> dict[str, Any]:
    """`auc` is for an advanced stage."""
    scale, answers, rows = ratings.scale, ratings.answers[model], ratings.usable(model)
    stage = ratings.cohort.stage[rows]
    figures: dict[str, Any] = {"patients": len(stage), "spearman": spearman(stage, answers.score[0, rows])[0]}
    for key, start in (("auc", scale.recipe.first_advanced), ("obuchowski", None)):
        found = ratings.index(model, start)
        figures |= {key: found and found.value, f"{key}_interval": found and [found.low, found.high]}
    areas = {words: ratings.index(model, start) for start, words in scale.starts.items()}
    figures["auc_by_question"] = {words: area and area.value for words, area in areas.items()}
    if tested := ratings.accuracy(model):
        figures |= dict(zip(("accuracy", "no_information_rate", "accuracy_p"), tested, strict=True))
    return figures
