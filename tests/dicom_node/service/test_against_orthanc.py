"""TLS, storage commitment, STOW-RS, PDF, `submit` and `retract`, each with a real Orthanc."""

import socket
import ssl
from types import SimpleNamespace

import pytest

from analysis.phantom.dicom import save_series
from dicom_node.config import Tls
from dicom_node.demo.pacs import free_port
from dicom_node.network.tls import tls_context
from tests.support import outside
from tests.support.certificates import issue
from tests.support.node import Node, association_to, wait_for, write_config
from tests.support.orthanc import orthanc
from tests.support.reports import words
from tests.support.scans import slab


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port, node_port = tmp_path_factory.mktemp("site"), free_port(), free_port()
    theirs, ours = issue(folder, "pacs"), issue(folder, "node")
    secure = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": str(theirs["certificate"]),
        "DicomTlsPrivateKey": str(theirs["key"]),
        "DicomTlsTrustedCertificates": str(theirs["trusted"]),
        "DicomTlsRemoteCertificateRequired": True,
        "DicomModalities": {
            name: {"AET": title, "Host": "127.0.0.1", "Port": node_port, "UseDicomTls": True}
            for name, title in (("node", "HEPANODE"), ("pull", "HEPANODE_PULL"))
        },
    }
    with orthanc(folder / "pacs", port, 1, **secure) as pacs, orthanc(folder / "web", free_port(), 1) as web:
        destinations = [
            {"name": "pacs", "ae_title": "PACS", "host": "127.0.0.1", "port": port, "tls": True},
            {"name": "web", "url": f"{web.web.base_url}/dicom-web", "objects": ["sr", "pdf"]},
        ]
        listener = {"port": node_port, "tls": True, "oldest_study_days": 36500}
        with Node(write_config(folder, destinations=destinations, tls=ours, listener=listener)) as node:
            yield SimpleNamespace(
                pacs=pacs, web=web, node=node, folder=folder, config=("--config", node.file)
            )


def settled(node, slices, count):
    def states():
        deliveries = node.job(slices)["deliveries"]
        done = [
            (d["destination"], d["kind"], d["state"])
            for d in deliveries
            if d["state"] in ("committed", "delivered")
        ]
        return len(done) == count and done

    return set(wait_for(states))


def test_over_tls_with_commitment_and_by_stow_and_then_retracted(site, cli, tmp_path):
    slices = slab()
    study = site.pacs.upload(save_series(slices, tmp_path))
    with socket.create_connection(("127.0.0.1", site.node.port)) as stalled:
        stalled.sendall(b"\x16\x03")  # the start of a handshake, and no more
        site.pacs.route(study)
    assert settled(site.node, slices, 5) == {
        *(("pacs", kind, "committed") for kind in ("SEG", "SR", "SUMMARY")),
        *(("web", kind, "delivered") for kind in ("SR", "PDF")),
    }
    first, by_web = site.pacs.results(study), site.web.wait_for(study, 2)
    assert by_web["DOC"].EncapsulatedDocument.startswith(b"%PDF")

    job = site.node.job(slices)["id"]
    assert cli("jobs", "retract", job, "--reason", "the liver outline is wrong", *site.config)[0] == 0
    settled(site.node, slices, 11)
    new = {one.Modality: one for one in site.pacs.results(study) if one.SeriesNumber > 9010}
    assert "retracted: the liver outline is wrong" in words(new["SR"])
    assert new["KO"].ConceptNameCodeSequence[0].CodeValue == "113037"
    rejected = {item.ReferencedSOPSequence[0].ReferencedSOPInstanceUID for item in new["KO"].ContentSequence}
    assert rejected == {one.SOPInstanceUID for one in (*first, by_web["DOC"])}
    for path in (site.node.config.data_dir / f"results/{job}/v2").glob("*.dcm"):
        assert outside.dciodvfy(path) == []
    actions = cli("audit", "--job", job, *site.config)[1]
    assert all(
        word in actions
        for word in ("PACS at 127.0.0.1", "answered", "sent", "committed", "retracted", "user ")
    )


def test_without_a_trusted_certificate_nobody_gets_in_and_nothing_goes_out(site, cli, tmp_path):
    stranger = issue(tmp_path, "stranger")
    anonymous = ssl.create_default_context(cafile=site.folder / "ca.crt")
    foreign = tls_context(Tls(**stranger | {"trusted": site.folder / "ca.crt"}), server=False)
    for context in (None, anonymous, foreign, tls_context(site.node.config.tls, server=False)):
        with association_to(site.node.port, tls_args=context and (context, "127.0.0.1")) as association:
            assert association.is_established is (context not in (None, anonymous, foreign))

    distrusting = site.node.config.tls.model_dump() | {"trusted": stranger["trusted"]}
    config = write_config(
        tmp_path,
        destinations=[site.node.config.destinations[0].model_dump(exclude_defaults=True)],
        tls=distrusting,
    )
    status, printed = cli("doctor", "--config", config)
    assert (status, "distrusts the other's certificate" in printed) == (1, True)


def test_doctor_finds_all_well(site, cli):
    status, printed = cli("doctor", *site.config)
    assert (status, "offers storage commitment" in printed, "the node is running" in printed) == (
        0,
        True,
        True,
    )


def test_submit_fetches_an_old_study_by_its_accession_number(site, cli, tmp_path):
    slices = slab(AccessionNumber="OLD1", StudyDate="19000101")
    study = site.pacs.upload(save_series(slices, tmp_path))
    assert cli("submit", "--accession", "OLD*", *site.config)[0] == 3
    assert cli("submit", "--accession", "OLD1", *site.config)[0] == 0
    assert set(site.pacs.wait_for(study)) == {"SEG", "SR", "OT"}
