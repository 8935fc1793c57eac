"""The audit trail. It names jobs and staff, never patients."""

import csv
import io
from collections.abc import Iterator, Mapping
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import Response, StreamingResponse

from dicom_node.console.access import Operator
from dicom_node.console.fields import PAGE_ROWS, day_range, whole_number
from dicom_node.store.audit import Action
from dicom_node.store.search import AuditFilter, list_audit, whole_audit
from models.tables.cells import as_cell

router = APIRouter()
FIELDS = ("job", "actor", "action", "from", "to")
COLUMNS = ("time", "actor", "action", "job", "detail")


@router.get("/audit")
def audit(request: Request, visit: Operator) -> Response:
    query = request.query_params
    entries = list_audit(visit.store.database, _filter(query), PAGE_ROWS + 1, whole_number(query, "before"))
    fields = {name: query.get(name, "") for name in FIELDS}
    return visit.page(
        "audit",
        entries=entries[:PAGE_ROWS],
        has_more=len(entries) > PAGE_ROWS,
        fields=fields,
        query=urlencode({name: value for name, value in fields.items() if value}),
        actions=sorted(Action),
    )


@router.get("/audit.csv")
def export(request: Request, visit: Operator) -> Response:
    wanted = _filter(request.query_params)
    visit.audit(Action.EXPORTED, None, f"the audit trail {request.url.query[:200]}".strip())

    def lines() -> Iterator[str]:
        yield f"\ufeff{','.join(COLUMNS)}\r\n"  # the mark makes Excel read it as UTF-8
        for rows in whole_audit(visit.store.database, wanted):
            csv.writer(text := io.StringIO()).writerows(
                [as_cell(row[name]) for name in COLUMNS] for row in rows
            )
            yield text.getvalue()

    headers = {"Content-Disposition": 'attachment; filename="hepanode-audit.csv"'}
    return StreamingResponse(lines(), media_type="text/csv", headers=headers)


def _filter(query: Mapping[str, str]) -> AuditFilter:
    actor, action = (query.get(name, "").strip() or None for name in ("actor", "action"))
    return AuditFilter(whole_number(query, "job"), actor, action, *day_range(query))
