"""The report's figures as JSON."""

from typing import Any

from models.bundle import Bundle
from models.predictors.survival import GROUPS
from models.statistics.estimate import Estimate
from models.statistics.hazards import log_rank_p
from models.survival.prognosis import Prognoses, Scored
from models.survival.training import Trained


def of_training(trained: Trained) -> dict[str, Any]:
    return {
        "model": trained.bundle.name,
        **_headline("cv_c_index", trained.nested),
        "nested": _of_set(trained.nested),
        "split": {prognoses.name: _of_set(prognoses) for prognoses in trained.split},
        "external": trained.external and _of_set(trained.external),
        "importance": {
            model: {t.feature: float(row.mean()) for t, row in zip(g.forest.terms, g.importance, strict=True)}
            for model, g in trained.final.grown.items()
        },
    }


def of_evaluation(bundle: Bundle, prognoses: Prognoses) -> dict[str, Any]:
    return {"model": bundle.name, **_headline("c_index", prognoses), "models": _of_set(prognoses)}


def _headline(name: str, prognoses: Prognoses) -> dict[str, Any]:
    model, found = prognoses.headline()
    return {
        name: found.c_index.value,
        f"{name}_interval": [found.c_index.low, found.c_index.high],
        f"{name}_of": model,
        "patients": len(prognoses.cohort),
        "events": int(prognoses.cohort.event.sum()),
        "censored": int((~prognoses.cohort.event).sum()),
        "share_far_from_training": float(prognoses.far.mean()),
    }


def _of_set(prognoses: Prognoses) -> dict[str, Any]:
    return {model: _of_model(found) for model, found in prognoses.scored().items()}


def _of_model(found: Scored) -> dict[str, Any]:
    def plain(one: Estimate | None) -> dict[str, float] | None:
        return {"value": one.value, "low": one.low, "high": one.high} if one else None

    return {
        "patients": len(found.days),
        "events": int(found.died.sum()),
        "c_index": plain(found.c_index),
        "auc_by_year": {year: plain(area) for year, area in found.areas().items()},
        "log_rank_p": log_rank_p(found.days, found.died, found.group),
        "groups": {name: found.outlook(group).model_dump() for group, name in enumerate(GROUPS)},
    }
