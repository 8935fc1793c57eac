"""Checking an installation from end to end."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

from analysis.errors import HepanodeError, SetupError, TryLater
from analysis.segmentation.device import uses_cuda
from analysis.threads import thread_count
from dicom_node.clinical.codes import Codes
from dicom_node.clinical.search import search_patient
from dicom_node.config import Config, Destination, Fhir, Peer
from dicom_node.executors.cluster import ClusterRunner
from dicom_node.network.commitment import COMMITMENT
from dicom_node.network.entity import VERIFICATION
from dicom_node.network.fhir import fhir_server
from dicom_node.network.sender import accepts, associated
from dicom_node.network.web import web_client
from dicom_node.operations.readiness import (
    check_clinical,
    check_models,
    check_peers,
    check_ports,
    check_weights,
)
from dicom_node.results.written import Kind
from dicom_node.store.folders import DataFolder

Check = Callable[[Config], str]


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    healthy: bool
    words: str


def examine(config: Config) -> Iterator[Diagnosis]:
    checks: dict[str, Check] = {
        "config": check_peers,
        "weights": check_weights,
        "model": check_models,
        "clinical data": check_clinical,
        "data folder": _check_folder,
        "processor": _check_processor,
        "ports": _check_ports,
    }
    for subject, check in (checks | peer_checks(config)).items():
        yield diagnose(subject, check, config)


def peer_checks(config: Config) -> dict[str, Check]:
    checks: dict[str, Check] = {
        f"destination {d.name}": partial(_check_destination, d) for d in config.destinations
    }
    if pacs := config.cohort.pacs:
        checks["archive"] = partial(_echo, config.cohort.ae_title, pacs, [])
    if fhir := config.clinical.fhir:
        checks["FHIR server"] = partial(_check_fhir, fhir)
    return checks


def diagnose(subject: str, check: Check, config: Config) -> Diagnosis:
    try:
        return Diagnosis(subject, True, check(config))
    except (HepanodeError, OSError) as problem:
        return Diagnosis(subject, False, str(problem))


def _check_folder(config: Config) -> str:
    root = config.data_dir
    DataFolder(root).check_owner()
    there = next(folder for folder in (root, *root.parents) if folder.exists())
    if not os.access(there, os.W_OK | os.X_OK):
        raise SetupError(f"{there} is not writable; run this as the service's user, or give it the folder")
    if there == root and root.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise SetupError(f"other users can enter {root}, which holds patient data; run `chmod 700 {root}`")
    free, least = DataFolder(there).free_gb(), config.limits.free_disk_gb
    if free < least:
        raise SetupError(
            f"{free:.1f} GB are free, so images are refused; free up {least - free:.1f} GB or more"
        )
    return f"{free:.0f} GB free in {root}"


def _check_processor(config: Config) -> str:
    if config.cluster:
        with ClusterRunner(config, config.cluster.scheduler).connected() as client:
            return f"a Dask cluster of {len(client.nthreads())} worker(s)"
    return (
        "an NVIDIA GPU" if uses_cuda(config.segmentation.device) else f"no GPU in use; {thread_count()} cores"
    )


def _check_ports(config: Config) -> str:
    settings = config.listener
    if settings.host == "127.0.0.1" and not any(s.host in ("localhost", "127.0.0.1") for s in config.senders):
        raise SetupError("no sender can reach 127.0.0.1; set listener.host to this host's address")
    if DataFolder(config.data_dir).is_claimed():
        return f"the node is running on {settings.host}:{settings.port}"
    return f"{check_ports(config)}; the node is not running"


def _check_destination(destination: Destination, config: Config) -> str:
    if peer := destination.peer:
        kinds = [kind for kind in Kind if destination.takes(kind) and kind is not Kind.REJECTION]
        return _echo(config.listener.ae_title, peer, kinds, config)
    with web_client(destination, config.tls) as client:
        status = client.get("studies", params={"StudyInstanceUID": "2.25.0"}).status_code
    if status not in (200, 204, 405):
        raise TryLater(f"it answers HTTP {status}; check its url and authorization_file")
    return "it answers"


def _check_fhir(settings: Fhir, config: Config) -> str:
    with fhir_server(settings, config.tls) as server:
        search_patient(server, Codes.load(config.clinical.codes), "hepanode-check", date.today())
    return "it answers a search for a patient"


def _echo(title: str, peer: Peer, kinds: Sequence[Kind], config: Config) -> str:
    try:
        with associated(title, peer, [COMMITMENT, *(kind.sop_class for kind in kinds)], config.tls) as link:
            refused = [kind.name.lower() for kind in kinds if not accepts(link, kind.sop_class)]
            commits = accepts(link, COMMITMENT)
            echoed = accepts(link, VERIFICATION) and link.send_c_echo().get("Status") == 0
    except TryLater as problem:
        raise TryLater(
            f"{problem}; check its AE title, host and port, and that it knows {title}"
        ) from problem
    if refused:
        raise SetupError(
            f"it does not accept {', '.join(refused)}; allow that there, or leave it out of `objects`"
        )
    if not echoed:
        raise TryLater(f"it does not answer a C-ECHO; enter {title} there as a known system")
    return "it answers an echo" + ", and offers storage commitment" * commits
