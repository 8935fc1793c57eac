"""What today's code finds in an unpacked sample."""

from analysis.series.files import find_series
from dicom_node.config import Config
from dicom_node.results.result import Result
from dicom_node.store.accounts import Accounts
from dicom_node.store.overview import show_job
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from models.bundle import Bundle
from tests.support.cohorts import table_of

NOW, PASSWORD = 1.8e9, "of the sample alone"


def contents(folder):
    found = {}
    with open_store(Config.read(folder / "hepanode.toml"), lambda: NOW + 3600) as store:
        for job in (1, 2):
            shown = show_job(store.database, job)
            found[f"job {job}"] = [
                shown["uid"],
                shown["state"],
                [one["state"] for one in shown["deliveries"]],
            ]
        result = store.results.latest(1)
        assert Result.read(store.folder.result(1, result.version) / "result.json") == result
        found["result"] = [result.version, result.risks[0].probability, result.measurements[0].volume_ml]
        found["spool"] = [
            [series.uid, len(series.instances)] for series in find_series(store.folder.images(2))
        ]
        found["values"] = [
            list(row) for row in store.database.run("SELECT name, value FROM observations ORDER BY id")
        ]
        found["audit"] = [row["action"] for row in store.database.run("SELECT action FROM audit ORDER BY id")]
        found["login"] = Accounts(store).verified("sample", PASSWORD).role
        found["active"] = [model.name for model in Shelf.of(store.config).active()]
    for path in sorted(folder.glob("trained/*")):
        model = Bundle.open(path)
        score = model.imaging_score(dict.fromkeys(model.features, 1.5))
        found[path.name] = [model.name, list(model.predictors), f"{score:.9g}"]
    table = table_of(folder / "extracted/features.csv")
    found["table"] = [len(table.cohort), len(table.cohort.names), table.made_with.method.weights]
    return found
