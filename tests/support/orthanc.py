"""A real Orthanc."""

import io
import json
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
from pydicom import dcmread

from dicom_node.demo.pacs import free_port
from tests.support.node import wait_for
from tests.support.outside import need, program


@dataclass
class Orthanc:
    web: httpx.Client
    port: int

    def upload(self, paths):
        """Returns Orthanc's id of the last file's study."""
        for path in paths:  # on a connection that is kept open, each answer is delayed by 40 ms
            reply = self.web.post("/instances", content=path.read_bytes(), headers={"Connection": "close"})
            stored = reply.raise_for_status().json()
        return stored["ParentStudy"]

    def route(self, study):
        self.web.post("/modalities/node/store", json={"Resources": [study]}).raise_for_status()

    def results(self, study):
        found = []
        for series in self.web.get(f"/studies/{study}/series").json():
            if series["MainDicomTags"]["Modality"] != "CT":
                files = (
                    self.web.get(f"/instances/{instance}/file").content for instance in series["Instances"]
                )
                found += [dcmread(io.BytesIO(content)) for content in files]
        return found

    def wait_for(self, study, count=3):
        wait_for(lambda: len(self.results(study)) >= count, 240)
        return {dataset.Modality: dataset for dataset in self.results(study)}


@contextmanager
def orthanc(folder, port, node_port, **settings):
    # It listens on every interface, so it runs only where there is no other than loopback.
    interfaces = {name for _, name in socket.if_nameindex()}
    need(interfaces == {"lo"}, "a loopback-only network namespace; `make test` makes one")
    folder.mkdir(parents=True, exist_ok=True)
    http_port = free_port()
    config = {
        "DicomAet": "PACS",
        "DicomPort": port,
        "HttpPort": http_port,
        "StorageDirectory": str(folder),
        "IndexDirectory": str(folder),
        "SyncStorageArea": False,
        "DicomModalities": {"node": ["HEPANODE", "127.0.0.1", node_port]},
        "Plugins": ["/usr/share/orthanc/plugins/libOrthancDicomWeb.so"],
    }
    (folder / "orthanc.json").write_text(json.dumps(config | settings))
    with (
        (folder / "orthanc.log").open("w") as log,
        subprocess.Popen([program("Orthanc"), folder / "orthanc.json"], stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{http_port}", timeout=120, trust_env=False) as web,
    ):
        try:
            wait_for(lambda: "Orthanc has started" in (folder / "orthanc.log").read_text(), 30)
            yield Orthanc(web, port)
        finally:
            process.kill()
