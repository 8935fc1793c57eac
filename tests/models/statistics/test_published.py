"""The statistics against published values."""

import csv
import json

import numpy as np
import pytest
from statsmodels.api import Logit, add_constant

from models.statistics.agreement import icc
from models.statistics.benefit import idi, net_benefit
from models.statistics.calibration import RiskGroups
from models.statistics.roc import auc, auc_difference, unpaired_p
from tests.shared import shared


def columns(name):
    rows = list(csv.DictReader(shared(f"tables/{name}").read_text().splitlines()))
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def expected(folder):
    return json.loads(shared(f"tables/{folder}/expected.json").read_text())


def test_delong_as_in_proc():
    table, known = columns("asah/aSAH.csv"), expected("asah")["from_pROC_tests"]
    event, ones = table["outcome"] == "Poor", np.ones(113)
    scores = {name: table[name].astype(float) for name in known["variance"]}
    areas = {name: auc(event, score, ones) for name, score in scores.items()}
    assert areas["s100b"].value == pytest.approx(known["auc_s100b"])
    assert [areas["ndka"].low, areas["ndka"].value, areas["ndka"].high] == pytest.approx(
        known["ndka_ci_low_auc_high"]
    )
    assert {name: area.variance for name, area in areas.items()} == pytest.approx(known["variance"])
    for pair, z_and_p in known["paired_z_p"].items():
        first, second = pair.split("-")
        difference = auc_difference(event, scores[first], scores[second], ones)
        assert [difference.z, difference.p] == pytest.approx(z_and_p)
        assert unpaired_p(areas[first], 113, areas[second], 113) == pytest.approx(
            known["unpaired_D_p"][pair][1]
        )


def test_icc_as_in_shrout_and_fleiss():
    ratings = np.array(list(columns("icc-shrout-fleiss/ratings.csv").values()), float)
    assert icc(ratings[..., None]) == pytest.approx(
        expected("icc-shrout-fleiss")["estimate_low_high"]["ICC2"][0]
    )


def test_idi_as_in_jsmodule():
    table, known = (
        {k: v.astype(float) for k, v in columns("idi-mtcars/mtcars.csv").items()},
        expected("idi-mtcars"),
    )
    designs = (
        np.column_stack([table[name] for name in model[3:].split("+")]) for model in known["logistic_models"]
    )
    risks = [Logit(table["vs"], add_constant(design)).fit(disp=0).predict() for design in designs]
    for new, name in ((1, "2v1"), (2, "3v2")):
        gain = idi(table["vs"] == 1, risks[new], risks[new - 1], np.ones(32))
        assert [gain.value, gain.low, gain.high] == pytest.approx(known["idi_low_high"][name], abs=5.1e-4)
    assert gain.p == pytest.approx(known["p_3v2"], abs=5e-4)


def test_hosmer_lemeshow_on_birthwt():
    table, known = columns("hosmer-lemeshow-birthwt/birthwt.csv"), expected("hosmer-lemeshow-birthwt")
    groups = RiskGroups.of(table["low"].astype(float) == 1, table["fitted"].astype(float), np.ones(189), 10)
    assert groups.hosmer_lemeshow(fitted_here=True) == pytest.approx((known["chi2"], known["p"]))


def test_net_benefit_as_in_dcurves():
    table, known = columns("dca-dcurves/df_binary.csv"), columns("dca-dcurves/r_case1_results.csv")
    for name, risk in (("famhistory", table["famhistory"].astype(float)), ("all", np.ones(750))):
        rows = known["variable"] == name
        ours = net_benefit(
            table["cancer"] == "TRUE", risk, np.ones(750), known["threshold"][rows].astype(float)
        )
        np.testing.assert_allclose(ours, known["net_benefit"][rows].astype(float), atol=1e-12)
