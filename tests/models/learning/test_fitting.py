"""The fitted models, judged on simulated patients and on public tables."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from models.cohort.development import Development
from models.learning import nested
from models.learning.fitting import fit_models
from models.learning.options import Integration, Learner, Options
from models.methods.he import train_logistic
from models.performance import Predictions
from models.recipes.he import HE
from tests.shared import shared
from tests.support import outside
from tests.support.cohorts import simulated_table, table_of

PLAIN_LASSO = """
suppressMessages(library(glmnet)); set.seed(1); d <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
for (r in 2:4) { p <- d[, 1]
  for (k in unique(d[, r])) { out <- d[, r] == k
    p[out] <- predict(cv.glmnet(d[!out, -(1:4)], d[!out, 1], family = "binomial"), d[out, -(1:4)], s = "lambda.min") }
  cat(p, "\n") }
"""
RADML = ["Dai2023", "Huang2023", "Colorectal-Liver-Metastases"]


def train(table, **options):
    return train_logistic(HE, Development(table), Options(**options), lambda *_: None)


def shuffled(table, seed):
    patients = table.cohort.patients
    order = np.random.default_rng(seed).permutation(len(patients))
    return replace(table, cohort=replace(table.cohort, patients=[patients[row] for row in order]))


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    return table_of(simulated_table(tmp_path_factory.mktemp("all") / "t.csv", 9000, 120, flags=True)).cohort


@pytest.mark.parametrize("integration", list(Integration))
def test_on_many_new_patients_the_models_are_calibrated_and_few_are_withheld(population, integration):
    fitted = fit_models(population.take(np.arange(1000)), Options(integration=integration))
    new = Predictions.of("", population.take(np.arange(1000, 9000)), fitted.predictors, None)
    found = {model: new.performance(model) for model in fitted.predictors}
    for model in ("paper", "penalised", "integrated"):
        assert 0.8 < found[model].slope.value < 1.2
        assert abs(found[model].intercept.value) < 0.2
    imaging = found["paper" if integration is Integration.LITERAL else "radiomics"]
    assert found["integrated"].auc.value > imaging.auc.value > found["clinical"].auc.value > 0.55
    assert new.far.mean() < 0.02


def test_the_interval_of_a_probability_narrows_with_more_patients(population):
    widths = []
    for patients in (150, 1200):
        predictor = fit_models(population.take(np.arange(patients)), Options()).predictors["radiomics"]
        low, high = predictor.interval({})
        assert low < predictor.probability({}) < high
        widths.append(high - low)
    assert widths[0] / widths[1] == pytest.approx(8**0.5, rel=0.3)


def test_a_held_out_patients_prediction_does_not_depend_on_any_held_out_value_but_their_own(tmp_path):
    table = table_of(simulated_table(tmp_path / "t.csv", 90, 24, strength=2))
    before = train(table, folds=3).nested.probability["radiomics"][0]
    first, *others = np.flatnonzero(nested.held_out_sets(table.cohort, Options(folds=3))[0][1])
    table.cohort.features[others] *= 50
    after = train(replace(table, cohort=replace(table.cohort)), folds=3).nested.probability["radiomics"][0]
    assert after[first] == before[first]
    assert (after != before).mean() > 0.9


def test_noise_gives_chance_however_many_features_there_are(tmp_path):
    table = table_of(simulated_table(tmp_path / "t.csv", 120, 600, strength=0))
    trained = train(table, folds=5, learner=Learner.PAPER)
    assert trained.split[0].headline().auc.value > 0.75  # apparent
    assert trained.nested.headline().auc.low < 0.5


def radml(name):
    return table_of(shared(f"tables/radml-{name}/{name}.csv.gz"))


@pytest.mark.slow
@pytest.mark.parametrize("name", RADML)
def test_the_deployed_learner_keeps_up_with_glmnet_on_the_same_folds(tmp_path, name):
    table, folds = radml(name), np.zeros((3, len(radml(name).cohort)))
    for fold, (repeat, rows) in enumerate(nested.held_out_sets(table.cohort, Options(repeats=3))):
        folds[repeat, rows] = fold
    np.savetxt(
        tmp_path / "data.csv",
        np.column_stack([table.cohort.event, folds.T, table.cohort.features]),
        delimiter=",",
    )
    (tmp_path / "fit.R").write_text(PLAIN_LASSO)
    lines = outside.run("Rscript", tmp_path / "fit.R", tmp_path / "data.csv", check=True).splitlines()
    plain = np.mean([roc_auc_score(table.cohort.event, np.array(line.split(), float)) for line in lines])
    ours = train(table, repeats=3).nested
    print(f"{name}: {ours.headline().auc.value:.3f}, glmnet {plain:.3f}, withheld {ours.far.mean():.3f}")  # noqa: T201
    assert ours.headline().auc.value >= plain - 0.01
    assert ours.far.mean() < 0.02


@pytest.mark.slow
def test_shuffled_outcomes_give_chance():
    table = radml("Dai2023")
    areas = [train(shuffled(table, seed)).nested.headline().auc.value for seed in range(20)]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.03)
