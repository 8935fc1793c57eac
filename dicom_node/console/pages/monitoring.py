"""For monitoring systems. These need no login, and hold nothing of any patient."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST

from dicom_node.console.access import TheSite
from dicom_node.console.metrics import exposition

router = APIRouter()


@router.get("/healthz")
def healthz(site: TheSite) -> Response:
    problem = site.problem
    return PlainTextResponse(f"{problem or 'ok'}\n", 503 if problem else 200)


@router.get("/metrics")
def metrics(site: TheSite) -> Response:
    return Response(exposition(site.store), media_type=CONTENT_TYPE_LATEST)
