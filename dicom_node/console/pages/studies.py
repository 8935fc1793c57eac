"""Where is my result? The list of studies."""

import secrets
from urllib.parse import urlencode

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
    wanted = visit.session.searches.get(query.get("search", ""), JobFilter(state=query.get("state") or None))
    jobs = list_jobs(store.database, wanted, PAGE_ROWS + 1, whole_number(query, "before"))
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
    same = urlencode({name: query[name] for name in ("search", "state") if name in query})
    return visit.page(
        "studies",
        jobs=shown,
        has_more=len(jobs) > PAGE_ROWS,
        states=JOB_STATES,
        search=wanted,
        is_search=wanted != JobFilter(),
        same=same,
    )


@router.post("/studies")
def search(visit: Viewer) -> Response:
    state, accession, patient_id = (
        visit.form.get(name, "").strip() or None for name in ("state", "accession", "patient")
    )
    number = secrets.token_hex(4)
    visit.session.searches[number] = JobFilter(state, accession, patient_id, *day_range(visit.form))
    return RedirectResponse(f"/studies?search={number}", 303)
