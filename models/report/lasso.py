"""What the report says of a model that was selected by the LASSO."""

from dataclasses import replace

from models.learning.choices import LEARNERS
from models.learning.fitting import Fitted
from models.learning.options import Learner
from models.report.explanations import lasso_path
from models.report.pages import Account
from models.report.sections import step_counts
from models.validation import Validated


def lasso_account(trained: Validated[Fitted]) -> Account:
    final, chosen = trained.final, [fit.chosen for fit in trained.by_fold]
    selection = final.paper["learner"]
    path = selection.path_
    steps = step_counts(
        trained.nested.cohort, final.paper, "Features after each step of the paper's selection."
    )
    last = [
        ["Chosen by the LASSO", str((path.coefficients[path.best] != 0).sum())],
        ["In the paper's model", str(len(final.predictors[Learner.PAPER].terms))],
    ]
    summary = (
        f"The deployed model uses {LEARNERS[final.chosen]}, with {len(trained.bundle.radiomics.terms)} "
        f"features. The paper's selection was used in {chosen.count(Learner.PAPER)} of {len(chosen)} outer folds; "
        "both learners' own results are under Performance."
    )
    fell_back = "No feature passed the paper's selection, which fell back on the three chosen most often."
    return Account(
        development=[summary, replace(steps, rows=[*steps.rows, *last]), lasso_path(path)],
        warnings=[fell_back] * selection.fell_back_,
        split_title="The paper's 7:3 split",
    )
