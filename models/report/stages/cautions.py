"""What the reader of a staging model's report must be told before any table."""

import numpy as np

from models.bundle import INTEGRATED, RADIOMICS, Bundle
from models.cohort.table import Table
from models.ordinal.blending import candidates
from models.ordinal.ratings import Ratings
from models.ordinal.training import Trained
from models.report import cautions
from models.report.stages.tables import SIGNIFICANCE

FEW_IN_BAND = 25


def about_ratings(bundle: Bundle, table: Table, ratings: Ratings) -> list[str]:
    scale, cohort, found = ratings.scale, ratings.cohort, ratings.headline()
    said = cautions.about_discrimination("This model", scale.metric, found) if found else []
    said += cautions.about_events(int(cohort.event.sum()), len(cohort), "the figures")
    said += cautions.about_material(bundle, table, ratings.far)
    if (tested := ratings.accuracy(RADIOMICS)) and tested[2] >= SIGNIFICANCE:
        said.append(
            f"The exact answer is right for {tested[0]:.0%} of the patients, which is not shown to beat always "
            f"giving the commonest one ({tested[1]:.0%})."
        )
    counts = np.bincount(scale.band(cohort.stage), minlength=len(scale.labels))
    if few := [f"{n} of {label}" for label, n in zip(scale.labels, counts, strict=True) if n < FEW_IN_BAND]:
        said.append(f"Too few patients to judge each answer on its own: only {', '.join(few)}.")
    return said


def about_training(trained: Trained) -> list[str]:
    said, ratings = [], trained.nested
    if trained.external and (found := trained.external.headline()):
        said += cautions.about_discrimination("In the external test, this model", ratings.scale.metric, found)
    if any(getattr(step, "fell_back_", False) for _, step in trained.final.pipeline.steps):
        said.append("No feature passed the selection, which fell back on those that follow the stage best.")
    if (
        INTEGRATED in ratings.scale.names
        and INTEGRATED not in trained.final.stagers
        and candidates(ratings.cohort)
    ):
        said.append("No clinical factor was selected, so the model uses the images alone.")
    return said
