"""Is it working? This page names no patient."""

from dataclasses import dataclass, replace
from typing import Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import RedirectResponse, Response

from analysis.errors import SetupError
from dicom_node.clock import local_time
from dicom_node.console.access import Operator, Viewer
from dicom_node.console.site import Site
from dicom_node.operations.doctor import diagnose, peer_checks
from dicom_node.store.activity import last_arrival, last_delivery, last_value, recent_activity
from dicom_node.store.audit import Action
from dicom_node.store.overview import NOT_ANALYSABLE, count_not_analysable, count_work, longest_wait
from dicom_node.store.shelf import active_models
from dicom_node.store.store import Store
from dicom_node.store.studies import State

router = APIRouter()
LONG_WAIT_SECONDS = 1800


@dataclass(frozen=True)
class PeerRow:
    """`check` names its entry in `peer_checks`."""

    name: str
    role: str
    address: str
    last: float | None
    check: str | None = None
    waiting: int = 0
    problem: str | None = None


@router.get("/")
def overview(visit: Viewer) -> Response:
    store = visit.store
    work, wait = count_work(store.database), longest_wait(store.database, store.clock())
    peers = [_with_echo(peer, visit.site) for peer in _peers(store, work["outbox"])]
    # Each with where to look.
    troubles = [
        (f"{peer.name}: {peer.problem}", "/studies?state=undelivered" * bool(peer.waiting))
        for peer in peers
        if peer.problem
    ]
    if problem := visit.site.problem:
        troubles.insert(0, (f"The node is {problem}" + ", so images are refused" * store.low_on_disk, ""))
    if failed := work["studies"].get(State.FAILED):
        troubles.append(
            (f"{failed} {'study has' if failed == 1 else 'studies have'} failed", "/studies?state=failed")
        )
    if wait > LONG_WAIT_SECONDS:
        troubles.append((f"A study has been waiting for {wait / 60:.0f} minutes", "/studies?state=queued"))
    try:
        models = active_models(store.config)
    except SetupError as error:
        models, troubles = (), [*troubles, (str(error), "/models")]
    return visit.page(
        "overview",
        counts=work["studies"] | {NOT_ANALYSABLE: count_not_analysable(store.database)},
        undelivered=sum(row["objects"] for row in work["outbox"]),
        wait=wait,
        troubles=troubles,
        peers=peers,
        models=models,
        activity=recent_activity(store.database, local_time(store.clock()).date()),
        free_gb=store.folder.free_gb(),
        config=store.config,
        now=store.clock(),
    )


@router.post("/echo")
def echo(visit: Operator) -> Response:
    name, config = visit.form.get("peer", ""), visit.store.config
    if (check := peer_checks(config).get(name)) is None:
        raise HTTPException(404, "The config has no such peer.")
    found = diagnose(name, check, config)
    visit.audit(Action.ECHOED, None, name)
    visit.site.echoes[name] = visit.store.clock(), found
    visit.session.message = f"{name[0].upper()}{name[1:]}: {found.words}.", found.healthy
    return RedirectResponse("/", 303)


def _with_echo(peer: PeerRow, site: Site) -> PeerRow:
    when, found = site.echoes.get(peer.check or "", (0, None))
    failed = found and not found.healthy and when > (peer.last or 0)
    return replace(peer, problem=found.words) if found and failed and not peer.problem else peer


def _peers(store: Store, outbox: list[dict[str, Any]]) -> list[PeerRow]:
    config, database, rows = store.config, store.database, []
    named = {peer.name: peer for peer in config.destinations}
    for name in dict.fromkeys([*named, *(row["destination"] for row in outbox)]):
        own, peer = [row for row in outbox if row["destination"] == name], named.get(name)
        address = "" if peer is None else peer.url or f"{peer.ae_title} at {peer.host}:{peer.port}"
        problem = next((row["problem"] for row in own if row["problem"]), None)
        check, waiting = f"destination {name}" if peer else None, sum(row["objects"] for row in own)
        rows.append(
            PeerRow(name, "Gets results", address, last_delivery(database, name), check, waiting, problem)
        )
    rows += [
        PeerRow(s.ae_title, "Sends images", s.host, last_arrival(database, s.ae_title))
        for s in config.senders
    ]
    if pacs := config.cohort.pacs:
        rows.append(PeerRow(pacs.ae_title, "Archive", f"{pacs.host}:{pacs.port}", None, "archive"))
    if hl7 := config.clinical.hl7:
        hosts = ", ".join(dict.fromkeys(sender.host for sender in hl7.senders))
        rows.append(PeerRow("HL7", "Sends clinical data", hosts, last_value(database, "HL7")))
    if fhir := config.clinical.fhir:
        last, problem = last_value(database, "FHIR"), store.troubles.get("FHIR")
        rows.append(PeerRow("FHIR", "Has clinical data", fhir.url, last, "FHIR server", 0, problem))
    return rows
