"""Where is my result? The list of studies."""

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from dicom_node.console.access import Viewer
from dicom_node.console.fields import PAGE_ROWS, day_range, whole_number
from dicom_node.store.audit import Action
from dicom_node.store.overview import delivery_state, patient_of
from dicom_node.store.search import JOB_STATES, JobFilter, list_jobs

router = APIRouter()


@router.get("/studies")
def studies(request: Request, visit: Viewer) -> Response:
    query, store = request.query_params, visit.store
    if "state" in query:
        visit.session.search = JobFilter(state=query["state"] or None)
    jobs = list_jobs(store.database, visit.session.search, PAGE_ROWS + 1, whole_number(query, "before"))
    shown = [
        job
        | {
            "patient_id": patient_of(store.database, job["id"]),
            "delivery": delivery_state(store.database, job["id"]),
        }
        for job in jobs[:PAGE_ROWS]
    ]
    if shown:
        visit.audit(Action.LISTED, None, f"jobs {' '.join(str(job['id']) for job in shown)}")
    is_search = visit.session.search != JobFilter()
    return visit.page(
        "studies", jobs=shown, has_more=len(jobs) > PAGE_ROWS, states=JOB_STATES, is_search=is_search
    )


@router.post("/studies")
def search(visit: Viewer) -> Response:
    state, accession, patient_id = (
        visit.form.get(name, "").strip() or None for name in ("state", "accession", "patient")
    )
    visit.session.search = JobFilter(state, accession, patient_id, *day_range(visit.form))
    return RedirectResponse("/studies", 303)
