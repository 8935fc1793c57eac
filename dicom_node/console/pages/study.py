"""One study: what came, what was made of it, and where that went."""

import json
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response

from analysis.errors import SetupError
from analysis.series.files import read_instance, text
from dicom_node.console.access import Number, Operator, Viewer, Visit
from dicom_node.operations import jobs
from dicom_node.operations.findings import ENTERABLE, enter_findings, entered_findings
from dicom_node.results.codes import COLOURS
from dicom_node.results.slices import LAYERS, count_slices, read_slice
from dicom_node.results.written import RESULT_FILE, SLICES_FILE, Kind
from dicom_node.store.audit import Action
from dicom_node.store.overview import delivery_state, patient_of, show_job, timeline
from models.clinical.facts import FACTS
from models.recipes import RECIPES

router = APIRouter(prefix="/studies/{job}")
DOWNLOADS = {kind.file_name: kind.word for kind in Kind} | {RESULT_FILE: "JSON"}


@router.get("")
def study(job: Number, visit: Viewer) -> Response:
    store, found = visit.store, _job(visit, job)
    visit.audit(Action.VIEWED, job)
    visit.session.viewed.add(job)
    result, patient_id = store.results.latest(job), patient_of(store.database, job)
    folders = {n: store.folder.result(job, n) for n in range(result.version if result else 0, 0, -1)}
    indications, review = store.database.run("SELECT indications, review FROM studies WHERE id = ?", job)[0]
    return visit.page(
        "study",
        job=found,
        patient=(result and _patient(folders[result.version])) or {"PatientID": patient_id},
        result=result,
        slices=count_slices(folders[result.version] / SLICES_FILE) if result else 0,
        files={
            n: {name: word for name, word in DOWNLOADS.items() if (f / name).exists()}
            for n, f in folders.items()
        },
        delivery=delivery_state(store.database, job),
        events=timeline(store.database, job),
        indications=json.loads(indications),
        under_review=review is not None and result is not None,
        entered=entered_findings(store, job, patient_id),
        can_retry=found["spooled"] and found["state"] not in jobs.UNDER_WAY,
        config=store.config,
        **{"COLOURS": COLOURS, "ENTERABLE": ENTERABLE, "FACTS": FACTS, "RECIPES": RECIPES, "Kind": Kind},
    )


@router.get("/v{version}/slices/{number}/{layer}")
def slice_(job: Number, version: Number, number: Number, layer: str, visit: Viewer) -> Response:
    picture = read_slice(visit.store.folder.result(job, version) / SLICES_FILE, number, layer)
    if picture is None:
        raise HTTPException(404, "There is no such slice.")
    if job not in visit.session.viewed:
        visit.audit(Action.VIEWED, job, "slices")
        visit.session.viewed.add(job)
    return Response(picture, media_type=f"image/{LAYERS[layer]}")


@router.get("/v{version}/files/{name}")
def download(job: Number, version: Number, name: str, visit: Viewer) -> Response:
    if name not in DOWNLOADS or not (path := visit.store.folder.result(job, version) / name).exists():
        raise HTTPException(404, "There is no such file. It may have been deleted after its time.")
    visit.audit(Action.DOWNLOADED, job, f"{name} of version {version}")
    kind = "application/json" if name == RESULT_FILE else "application/dicom"
    return FileResponse(path, media_type=kind, filename=f"job{job}-v{version}-{name}")


@router.post("/retry")
def retry(job: Number, visit: Operator) -> Response:
    def work() -> str:
        jobs.retry(visit.store, job, visit.actor)
        return "The study is queued. Only a result that differs will be sent."

    return visit.act(f"/studies/{job}", work)


@router.post("/resend")
def resend(job: Number, visit: Operator) -> Response:
    def work() -> str:
        count = jobs.resend(visit.store, job, None, visit.actor, only_waiting="waiting" in visit.form)
        return f"{count} object{' is' if count == 1 else 's are'} being sent."

    return visit.act(f"/studies/{job}", work)


@router.post("/findings")
def findings(job: Number, visit: Operator) -> Response:
    def work() -> str:
        indicated = [name for name in RECIPES if f"indication-{name}" in visit.form]
        stated = {name: visit.form[name] for name in ENTERABLE if name in visit.form}
        enter_findings(visit.store, job, indicated, stated, visit.actor)
        return "Saved. If that changes the report, a new version goes out now."

    _job(visit, job)
    return visit.act(f"/studies/{job}", work)


def _job(visit: Visit, job: int) -> dict[str, Any]:
    try:
        return show_job(visit.store.database, job)
    except SetupError as error:
        raise HTTPException(404, f"{error}.") from error


def _patient(folder: Path) -> dict[str, str] | None:
    report = read_instance(folder / Kind.SR.file_name)
    keywords = ("PatientName", "PatientID", "IssuerOfPatientID", "PatientBirthDate", "PatientSex")
    return {keyword: text(report.header, keyword) for keyword in keywords} if report else None
