"""Fit the demo's risk model on generated phantoms, through the node's own pipeline."""

import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from analysis.findings import Method
from analysis.phantom.dicom import as_dicom, save_series
from analysis.phantom.scan import make_phantom
from dicom_node.config import Config, Segmentation
from dicom_node.demo import MODEL, WEIGHTS
from dicom_node.pipeline import analyse, load_networks
from models.bundle import Bundle, Predictor, Term
from models.recipes.he import HE

PATIENTS = 40
FEATURES = (
    "liver.original_firstorder_Mean",
    "liver.original_glcm_Correlation",
    "spleen.original_shape_MeshVolume",
)


def main() -> None:
    config = Config(data_dir=Path(), segmentation=Segmentation(weights=WEIGHTS))
    networks = load_networks(config)
    method = Method(weights=networks.origin.weights)
    random = np.random.default_rng(0)
    severity = random.uniform(size=PATIENTS)
    outcome = random.uniform(size=PATIENTS) < severity**2
    rows = []
    for seed in range(PATIENTS):
        with tempfile.TemporaryDirectory() as folder:
            save_series(
                as_dicom(make_phantom(seed, severity[seed]).image, datetime(2027, 1, 1)), Path(folder)
            )
            measured = analyse(Path(folder), config, networks, {method: FEATURES}).features[method]
        rows.append([measured[name] for name in FEATURES])
    scaler = StandardScaler().fit(rows)
    fit = LogisticRegression().fit(scaler.transform(rows), outcome)
    terms = zip(FEATURES, scaler.mean_, scaler.scale_, fit.coef_[0], strict=True)
    Bundle(
        recipe=HE.name,
        source=f"{PATIENTS} generated phantoms with made-up outcomes",
        population="generated phantoms",
        test_only=True,
        phantoms_only=True,
        method=method,
        radiomics=Predictor(
            intercept=fit.intercept_[0],
            terms=tuple(Term(feature=f, mean=m, scale=s, coefficient=c) for f, m, s, c in terms),
        ),
    ).save(MODEL)


if __name__ == "__main__":
    main()
