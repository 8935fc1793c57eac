"""What the reader of a staging model's report must be told before any table."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.table import Table
from models.ordinal.blending import candidates
from models.ordinal.ratings import Ratings
from models.ordinal.training import Trained
from models.performance import Predictions
from models.report import cautions
from models.report.stages.tables import SIGNIFICANCE
from models.statistics.estimate import Estimate

FEW_IN_BAND = 25


def as_binary(ratings: Ratings) -> Predictions:
    """For the parts of the report that need only the order of the scores for an advanced stage."""
    order = expit(ratings.answers[RADIOMICS].score)
    return Predictions(
        ratings.name,
        ratings.cohort,
        {RADIOMICS: order},
        {RADIOMICS: np.full(order.shape, np.nan)},
        ratings.far,
    )


def about_ratings(bundle: Bundle, table: Table, ratings: Ratings) -> list[str]:
    binary, scale = as_binary(ratings), ratings.scale
    found = binary.headline()
    # The node gives no probability, so there is no calibration to warn of.
    found = replace(found, auc=ratings.headline() or found.auc, slope=None, intercept=Estimate(0, 1))
    said = [
        caution.replace("AUC and above all the calibration", "figures").replace(
            "its AUC", f"its {scale.metric}"
        )
        for caution in cautions.about_performance(bundle, table, binary, found)
    ]
    if (tested := ratings.accuracy(RADIOMICS)) and tested[2] >= SIGNIFICANCE:
        said.append(
            f"The exact answer is right for {tested[0]:.0%} of the patients, which is not shown to beat always "
            f"giving the commonest one ({tested[1]:.0%})."
        )
    counts = np.bincount(scale.band(ratings.cohort.stage), minlength=len(scale.labels))
    if few := [f"{n} of {label}" for label, n in zip(scale.labels, counts, strict=True) if n < FEW_IN_BAND]:
        said.append(f"Too few patients to judge each answer on its own: only {', '.join(few)}.")
    return said


def about_training(trained: Trained) -> list[str]:
    said, ratings = [], trained.nested
    if any(getattr(step, "fell_back_", False) for _, step in trained.final.pipeline.steps):
        said.append("No feature passed the selection, which fell back on those that follow the stage best.")
    if (
        INTEGRATED in ratings.scale.names
        and INTEGRATED not in trained.final.stagers
        and candidates(ratings.cohort)
    ):
        said.append("No clinical factor was selected, so the model uses the images alone.")
    return said
