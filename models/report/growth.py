"""What the report says of a model whose features were added by rank."""

from matplotlib.ticker import MaxNLocator

from models.bundle import RADIOMICS
from models.learning.growth import Grown
from models.report.blocks import Picture
from models.report.canvas import COLOURS, GREY, canvas
from models.report.nomogram import nomogram
from models.report.pages import Account
from models.report.sections import step_counts
from models.validation import Validated


def growth_account(trained: Validated[Grown]) -> Account:
    final, sizes = trained.final, [fit.size for fit in trained.by_fold]
    steps = step_counts(trained.nested.cohort, final.pipeline, "Features after each step.")
    summary = f"Features in the deployed model: {final.size}. The outer folds chose from {min(sizes)} to {max(sizes)}."
    return Account(
        development=[summary, steps, _curve(final)], specification=nomogram(final.predictors[RADIOMICS])
    )


def _curve(grown: Grown) -> Picture:
    with canvas(1, width=6, height=2.8) as page:
        (axes,) = page.axes
        axes.plot(range(1, len(grown.areas) + 1), grown.areas, "o-", color=COLOURS[RADIOMICS], markersize=4)
        axes.axvline(grown.size, color=GREY, linestyle="--")
        axes.set(xlabel="Features, in the order of their rank", ylabel="Inner cross-validated AUC")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        return page.picture(
            "The AUC as features are added. The dashed line is where it levels off. This curve made the choice, "
            "so it flatters; the nested figure under Performance does not."
        )
