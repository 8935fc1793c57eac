"""The report's figures as JSON."""

from dataclasses import fields
from typing import Any

from models.bundle import RADIOMICS
from models.evaluation import Evaluated
from models.performance import Predictions
from models.report.explanations import by_region, importance
from models.statistics.estimate import Estimate, Proportion
from models.validation import Validated


def of_training(trained: Validated[Any]) -> dict[str, Any]:
    weights = importance(trained.bundle.logistic[RADIOMICS], trained.nested.cohort)
    return {
        "model": trained.bundle.name,
        **_headline("cv_auc", trained.nested),
        "nested": _of_set(trained.nested),
        "split": {predictions.name: _of_set(predictions) for predictions in trained.split},
        "external": trained.external and _of_set(trained.external),
        "mean_abs_shap": weights,
        "mean_abs_shap_by_region": by_region(weights),
    }


def of_evaluation(evaluated: Evaluated) -> dict[str, Any]:
    predictions = evaluated.predictions
    return {"model": evaluated.bundle.name, **_headline("auc", predictions), "models": _of_set(predictions)}


def _headline(name: str, predictions: Predictions) -> dict[str, Any]:
    found = predictions.headline()
    cohort = predictions.cohort
    return {
        name: found.auc.value,
        f"{name}_interval": [found.auc.low, found.auc.high],
        "patients": len(cohort),
        "events": found.events,
        **({"censored": int(cohort.censored.sum())} if cohort.horizon_days else {}),
        "share_far_from_training": float(predictions.far.mean()),
    }


def _of_set(predictions: Predictions) -> dict[str, Any]:
    def plain(value: object) -> object:
        return (
            {"value": value.value, "low": value.low, "high": value.high}
            if isinstance(value, Estimate | Proportion)
            else value
        )

    found = {model: predictions.performance(model) for model in predictions.probability}
    return {model: p and {f.name: plain(getattr(p, f.name)) for f in fields(p)} for model, p in found.items()}
