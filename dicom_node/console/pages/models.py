"""The installed models, and how recent scans compare with the training data."""

from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response

from dicom_node.console.access import Operator, Viewer, Visit
from dicom_node.operations import models as operations
from dicom_node.store.activity import recent_risks
from dicom_node.store.shelf import Shelf
from models.bundle import REPORT_FILE
from models.drift import measure_drift

router = APIRouter(prefix="/models")
# A report is a file from outside, so it gets no script and none of the console's rights.
REPORT_POLICY = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
)


@router.get("")
def models(visit: Viewer) -> Response:
    shelf = Shelf.of(visit.store.config)
    installed, active = (
        {bundle.name: bundle for bundle in shelf.installed()},
        {b.name: b for b in shelf.active()},
    )
    return visit.page(
        "models",
        installed=installed,
        active=active,
        before={name: shelf.previous(bundle.recipe) for name, bundle in active.items()},
        reports={name for name in installed if (shelf.root / name / REPORT_FILE).exists()},
        drifts={
            name: measure_drift(b, recent_risks(visit.store.database, name)) for name, b in active.items()
        },
    )


@router.get("/{name}/report")
def report(name: str, visit: Viewer) -> Response:
    if not (path := _folder(visit, name) / REPORT_FILE).exists():
        raise HTTPException(404, "This model came without a report.")
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": REPORT_POLICY})


@router.post("/{name}/activate")
def activate(name: str, visit: Operator) -> Response:
    folder = _folder(visit, name)
    return visit.act(
        "/models", lambda: f"{operations.activate(visit.store, folder, visit.actor).name} is active."
    )


@router.post("/{name}/undo")
def go_back(name: str, visit: Operator) -> Response:
    # By name, so that a second click does not go back twice.
    recipes = [bundle.recipe for bundle in Shelf.of(visit.store.config).active() if bundle.name == name]
    if not recipes:
        raise HTTPException(409, "That model is no longer the active one.")

    def work() -> str:
        bundle = operations.go_back(visit.store, recipes[0], visit.actor)
        return f"{bundle.name} is active." if bundle else "No model is active."

    return visit.act("/models", work)


def _folder(visit: Visit, name: str) -> Path:
    for folder in visit.store.folder.models.glob("*/"):
        if folder.name == name:
            return folder
    raise HTTPException(404, "There is no such model.")
