"""A real node in a process of its own, and a PACS whose answers a test can set."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

import psutil
from pynetdicom import evt

from dicom_node.config import Config, Peer
from dicom_node.demo import WEIGHTS
from dicom_node.demo.pacs import free_port
from dicom_node.network.entity import TUNING, accept_storage, new_entity
from dicom_node.store.database import Database
from dicom_node.store.overview import show_job
from dicom_node.store.search import JobFilter, list_jobs


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.05)
    return value


def toml_text(settings):
    def pairs(table):
        return [f"{key} = {inline(value)}" for key, value in table.items()]

    def inline(value):
        if isinstance(value, dict):
            return "{" + ", ".join(pairs(value)) + "}"
        return (
            f"[{', '.join(map(inline, value))}]"
            if isinstance(value, list)
            else json.dumps(value, default=str)
        )

    nested = {key: value for key, value in settings.items() if isinstance(value, dict | list)}
    lines = pairs({key: value for key, value in settings.items() if key not in nested})
    for key, value in nested.items():
        for table in value if isinstance(value, list) else [value]:
            lines += [f"[[{key}]]" if isinstance(value, list) else f"[{key}]", *pairs(table)]
    return "\n".join(lines) + "\n"


def write_config(folder, pacs_port=1, **changes):
    settings = {
        "data_dir": "data",
        "allow_test_material": True,
        "listener": {"port": free_port(), "quiet_seconds": 0.3, "indications": ["he"]},
        "senders": [{"ae_title": "PACS", "host": "127.0.0.1"}],
        "destinations": [{"name": "pacs", "ae_title": "PACS", "host": "127.0.0.1", "port": pacs_port}],
        "segmentation": {"weights": WEIGHTS},
        "limits": {"free_disk_gb": 0.01},
        "jobs": {"first_retry_seconds": 0.2, "longest_retry_seconds": 0.5},
    }
    for key, value in changes.items():
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "hepanode.toml").write_text(toml_text(settings))
    return folder / "hepanode.toml"


@contextmanager
def association_to(port, datasets=(), calling="PACS", called="HEPANODE", **options):
    entity = new_entity(calling)
    entity.add_requested_context("1.2.840.10008.1.1")
    for sop_class, syntax in {(d.SOPClassUID, d.file_meta.TransferSyntaxUID) for d in datasets}:
        entity.add_requested_context(sop_class, syntax)
    association = entity.associate("127.0.0.1", port, ae_title=called, evt_handlers=[TUNING], **options)
    try:
        yield association
    finally:
        association.release()


@contextmanager
def provider(sop_classes, *handlers):
    """A bare peer: its entity, and where it is."""
    entity = new_entity("PACS")
    for sop_class in sop_classes:
        entity.add_supported_context(sop_class)
    server = entity.make_server(("127.0.0.1", 0), evt_handlers=[TUNING, *handlers])
    entity._servers.append(server)
    threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    try:
        yield entity, Peer(ae_title="PACS", host="127.0.0.1", port=server.server_address[1])
    finally:
        entity.shutdown()


def send(port, datasets, **options):
    with association_to(port, datasets, **options) as association:
        return [association.send_c_store(dataset).get("Status") for dataset in datasets]


class Node:
    def __init__(self, config_file, env=None, prefix=()):
        self.prefix = prefix
        self.file, self.config, self.env = config_file, Config.read(config_file), env
        self.log_file = config_file.with_name("node.log")
        self.port = self.config.listener.port

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def log(self):
        return self.log_file.read_text()

    def start(self):
        with self.log_file.open("a") as log:
            before = self.log.count("Ready")
            command = [*self.prefix, sys.executable, "-m", "dicom_node", "serve", "--config", self.file]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=self.env)
        wait_for(lambda: self.log.count("Ready") > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)

    def worker(self):
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if "spawn_main" in " ".join(child.cmdline()):
                    return child
        return None

    def send(self, datasets):
        assert set(send(self.port, datasets)) == {0}

    def job(self, datasets):
        with closing(Database(self.config.data_dir / "hepanode.db")) as database:
            jobs = (show_job(database, row["id"]) for row in list_jobs(database, JobFilter(), 10000))
            return next(job for job in jobs if job["uid"] == datasets[0].StudyInstanceUID)

    def wait_for_state(self, datasets, state):
        return wait_for(lambda: (job := self.job(datasets))["state"] == state and job)


@dataclass
class Pacs:
    """`statuses` maps a modality to the status that it is answered with."""

    port: int = field(default_factory=free_port)
    refuses: tuple = ()
    statuses: dict = field(default_factory=dict)
    offered: list = field(default_factory=list)
    stored: list = field(default_factory=list)

    def __enter__(self):
        self.entity = new_entity("PACS")
        handlers = [TUNING, (evt.EVT_REQUESTED, self._negotiate), (evt.EVT_C_STORE, self._store)]
        self.entity.start_server(("127.0.0.1", self.port), block=False, evt_handlers=handlers)
        return self

    def __exit__(self, *_):
        self.entity.shutdown()

    def _negotiate(self, event):
        accept_storage(event)
        acceptor = event.assoc.acceptor
        acceptor.supported_contexts = [
            c for c in acceptor.supported_contexts if c.abstract_syntax not in self.refuses
        ]

    def _store(self, event):
        dataset = event.dataset
        dataset.file_meta, dataset.as_sent = event.file_meta, event.encoded_dataset(include_meta=False)
        status = self.statuses.get(dataset.Modality, 0)
        self.offered.append(dataset)
        if status in (0, 0xB000):
            self.stored.append(dataset)
        return status

    def of(self, datasets):
        return [one for one in self.stored if one.StudyInstanceUID == datasets[0].StudyInstanceUID]

    def wait_for(self, datasets, count=3):
        """The latest object of each modality, once the study has `count` in all."""
        wait_for(lambda: len(self.of(datasets)) >= count)
        return {one.Modality: one for one in self.of(datasets)}
