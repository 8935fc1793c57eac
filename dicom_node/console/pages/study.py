"""One study: what came, what was made of it, and where that went."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response

from analysis.errors import Declined, SetupError
from analysis.series.files import read_instance, text
from dicom_node.console.access import Number, Operator, Viewer, Visit
from dicom_node.console.pages.findings import findings_form
from dicom_node.operations import jobs
from dicom_node.results.codes import COLOURS
from dicom_node.results.result import ORGANS, exam_file, exam_name
from dicom_node.results.slices import LAYERS, count_slices, read_slice
from dicom_node.results.written import RESULT_FILE, SLICES_FILE, Kind, object_words
from dicom_node.store.audit import Action
from dicom_node.store.overview import delivery_state, patient_of, show_job, timeline
from dicom_node.store.shelf import Shelf
from dicom_node.store.studies import RETRACTED
from models.clinical.facts import FACTS
from models.recipes import RECIPES

router = APIRouter(prefix="/studies/{job}")
OBJECTS = [*(exam_file(name, Kind.SEG.file_name) for name in RECIPES), *(kind.file_name for kind in Kind)]
DOWNLOADS = {name: object_words(name) for name in OBJECTS} | {RESULT_FILE: "JSON"}


@router.get("")
def study(job: Number, visit: Viewer, exam: str = "") -> Response:
    store, found = visit.store, _job(visit, job)
    visit.audit(Action.VIEWED, job)
    visit.session.viewed.add(job)
    result, patient_id = store.results.latest(job), patient_of(store.database, job)
    folders = {n: store.folder.result(job, n) for n in range(result.version if result else 0, 0, -1)}
    shown = result and (result.exam(exam) or next(iter(result.exams), None))
    shelf = Shelf.of(store.config)
    active, used = (
        shelf.active(),
        {risk.model.name for risk in result.risks if risk.model} if result else set(),
    )
    return visit.page(
        "study",
        job=found,
        patient_id=patient_id,
        reported=result and _patient(folders[result.version]),
        result=result,
        exam=shown,
        slices=count_slices(folders[result.version] / shown.file(SLICES_FILE)) if result and shown else 0,
        files={
            n: {name: word for name, word in DOWNLOADS.items() if (f / name).exists()}
            for n, f in folders.items()
        },
        delivery=delivery_state(store.database, job),
        events=timeline(store.database, job),
        withdrawn=used - {model.name for model in shelf.standing(used)},
        unused=[m.name for m in active if result and result.exam(exam_name(m.about)) and m.name not in used],
        form=findings_form(visit, job, result, active) if visit.is_operator else None,
        can_retry=found["spooled"] and found["state"] not in jobs.UNDER_WAY,
        config=store.config,
        **{"COLOURS": COLOURS, "FACTS": FACTS, "RECIPES": RECIPES, "DOWNLOADS": DOWNLOADS},
    )


@router.get("/v{version}/slices/{exam}/{number}/{layer}")
def slice_(job: Number, version: Number, exam: str, number: Number, layer: str, visit: Viewer) -> Response:
    path = visit.store.folder.result(job, version) / exam_file(exam, SLICES_FILE)
    picture = read_slice(path, number, layer) if exam in (ORGANS, *RECIPES) else None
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
        if _job(visit, job)["reason"] == RETRACTED and "lift" not in visit.form:
            raise Declined("this result is retracted; tick the box if you mean to lift that")
        jobs.retry(visit.store, job, visit.actor)
        return "The study is queued. It gets a new version only if the result differs."

    return visit.act(f"/studies/{job}", work)


@router.post("/resend")
def resend(job: Number, visit: Operator) -> Response:
    def work() -> str:
        count = jobs.resend(visit.store, job, None, visit.actor, only_waiting="waiting" in visit.form)
        return f"{count} object{' is' if count == 1 else 's are'} being sent."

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
