from models.learning.fitting import fit_models
from models.learning.options import Options
from tests.support.cohorts import simulated_table, table_of


def test_calibration_sees_only_scores_from_fits_without_the_patient_so_noise_gets_little_weight(tmp_path):
    cohort = table_of(simulated_table(tmp_path / "t.csv", 60, 80, strength=0)).cohort
    fitted = fit_models(cohort, Options())
    raw = fitted.paper["learner"].coef_
    slope = sum(abs(term.coefficient) for term in fitted.predictors["paper"].terms) / abs(raw).sum()
    assert slope < 0.7, slope
