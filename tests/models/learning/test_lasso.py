import io

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from models.learning import lasso
from models.learning.path import cross_validate_path, stratified_folds
from tests.support import outside
from tests.support.cohorts import simulate

GLMNET = """
options(warn = -1); suppressMessages(library(glmnet)); d <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
cv <- cv.glmnet(d[, -(1:3)], d[, 1], weights = d[, 2], foldid = d[, 3], family = "binomial", thresh = 1e-12,
                lambda = glmnet(d[, -(1:3)], d[, 1], weights = d[, 2], family = "binomial")$lambda)
write.table(cbind(cv$lambda, cv$cvm, cv$cvsd, t(as.matrix(coef(cv$glmnet.fit)))), col.names = FALSE, row.names = FALSE)
"""


@pytest.mark.parametrize("features", [30, 300])
def test_the_class_weighted_path_and_lambda_min_are_glmnets(tmp_path, features):
    x, _, event = simulate(120, features, seed=1)
    x -= x.mean(axis=0)
    weights, folds = np.where(event, 1 / event.mean(), 1 / (~event).mean()), stratified_folds(event, 10, 0)
    np.savetxt(tmp_path / "data.csv", np.column_stack([event, weights, folds + 1, x]), delimiter=",")
    (tmp_path / "fit.R").write_text(GLMNET)
    theirs = np.loadtxt(
        io.StringIO(outside.run("Rscript", tmp_path / "fit.R", tmp_path / "data.csv", check=True))
    )
    ours = cross_validate_path(x, event, weights, folds)
    assert 0 < ours.best == theirs[:, 1].argmin()
    theirs = theirs[: len(ours.penalties)]
    np.testing.assert_allclose(ours.penalties, theirs[:, 0], rtol=1e-6)
    np.testing.assert_allclose(
        np.column_stack([ours.deviance, ours.deviance_error]), theirs[:, 1:3], atol=2e-3
    )
    np.testing.assert_allclose(
        np.column_stack([ours.intercepts, ours.coefficients]), theirs[:, 3:], atol=5e-3
    )


def test_each_row_of_weights_is_a_fit_to_just_those_patients():
    x, _, event = simulate(100, 12, seed=2)
    rows = np.arange(100) % 3 > 0
    fits = lasso.Lassos(x, event, np.stack([np.ones(100), rows]))
    fits.solve(0.03)
    spread = x[rows].std(axis=0)
    reference = LogisticRegression(
        l1_ratio=1, C=1 / (0.03 * rows.sum()), solver="saga", tol=1e-9, max_iter=10**5
    )
    reference.fit((x[rows] - x[rows].mean(axis=0)) / spread, event[rows])
    assert 1 < np.count_nonzero(reference.coef_) < 12
    np.testing.assert_allclose(fits.coefficients[1], reference.coef_[0] / spread, atol=2e-3)
