"""What comes after a study's first report."""

import shutil
import socket
import zipfile
from itertools import count

import numpy as np
import pytest

from analysis.errors import SetupError
from dicom_node.clinical.acknowledgement import Receiver
from dicom_node.clock import DAY
from dicom_node.config import Config
from dicom_node.operations import jobs, refetch
from dicom_node.operations.clinical import strike_value, unmerge
from dicom_node.operations.erase import erase, holdings_of
from dicom_node.results.written import Kind
from dicom_node.service.drop_folder import DropFolder
from dicom_node.store.folders import safe_name
from dicom_node.store.shelf import Shelf
from dicom_node.store.store import open_store
from tests.support import outside
from tests.support.bench import CODES, MODEL, SLICES, Bench
from tests.support.clinical import (
    WOMAN,
    Fhir,
    fhir_resources,
    flags_adt,
    labs_oru,
    message,
    obx,
    oru,
    sheet_text,
)
from tests.support.node import write_config
from tests.support.reports import edited, numbers, words
from tests.support.scans import slices_of


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("answered"))
    with open_store(Config.read(write_config(bench.folder)), lambda: bench.now) as bench.store:
        Shelf(bench.store.folder.models).activate(MODEL)
        bench.scan()
    return bench


@pytest.fixture
def benches(answered, tmp_path, request):
    """Makes nodes that have each answered one study, whose indication nobody has confirmed."""
    names = count()

    def make():
        bench = Bench(shutil.copytree(answered.folder, tmp_path / str(next(names))), answered.now)
        opened = open_store(Config.read(bench.folder / "hepanode.toml"), lambda: bench.now)
        bench.store = opened.__enter__()
        request.addfinalizer(lambda: opened.__exit__(None, None, None))
        return bench

    return make


@pytest.fixture
def bench(benches):
    return benches()


def test_data_releases_the_probability_in_one_revision_that_keeps_the_seg(bench):
    first, seg = bench.object(Kind.SR), bench.object(Kind.SEG)
    assert "indication is not confirmed" in words(first)
    Receiver(CODES, bench.store.observations.keep).answer(labs_oru(), "here", [None])
    assert bench.settle(seconds=29).version == 1
    result = bench.tell(flags_adt())

    (risk,), report = result.risks, bench.object(Kind.SR)
    mean = result.features[MODEL.name]["liver.original_firstorder_Mean"]
    log_odds = 1 - 0.4 * (mean - 55) / 10 + 0.5 - 1 - 1.5
    assert (result.version, bench.analyses, risk.indication) == (2, 0, "the clinical data")
    assert numbers(report, "Risk") == [pytest.approx(100 / (1 + np.exp(-log_odds)), abs=0.01)]
    assert "2026-03-04: bilirubin 12 mg/dL (205.2 umol/L)" in words(report)
    assert "MELD: 35, or 38 if on dialysis" in words(report)
    assert (numbers(report, "MELD"), numbers(report, "ALBI")) == ([], [-0.174])
    replaced = report.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    assert replaced.ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert report.CurrentRequestedProcedureEvidenceSequence == first.CurrentRequestedProcedureEvidenceSequence
    assert report.ContentSequence[-1] == first.ContentSequence[-1]
    assert (bench.object(Kind.SEG), bench.deliver()) == (seg, ["SEG", "SR", "SUMMARY"])
    assert outside.dciodvfy(bench.path(Kind.SR)) == outside.dciodvfy(bench.path(Kind.SUMMARY)) == []
    assert bench.tell(labs_oru(), flags_adt(), labs_oru(2, order="again")).version == 2


def test_each_source_in_either_unit_system_gives_the_same_result(benches):
    said = set()
    for system in (1, 2):
        by_hl7, by_fhir, by_sheet = benches(), benches(), benches()
        said.add(by_hl7.tell(labs_oru(system), flags_adt()).substance)
        with Fhir(fhir_resources(system)) as server:
            said.add(by_fhir.ask(server.settings).substance)
        (drop := by_sheet.folder / "drop").mkdir()
        (drop / "today.CSV").write_text(sheet_text(system))
        (drop / "wrong.csv").write_text(sheet_text(system).replace("mg/dL", "?").replace("g/L", "?"))
        with zipfile.ZipFile(drop / "damaged.xlsx", "w") as book:
            book.writestr("[Content_Types].xml", "<")
        folder = DropFolder(by_sheet.store, drop, CODES)
        for _ in range(2):
            assert by_sheet.settle().version == 1
            folder.take_files()
        said.add(by_sheet.settle().substance)
        assert "the unit is missing" in next(drop.glob("refused/*/*wrong.csv.problems")).read_text()
        assert len(list(drop.glob("*/*/*"))) == 5
    (only,) = said
    assert '"predictor":"integrated"' in only


@pytest.mark.parametrize(
    "blocks",
    [
        [labs_oru(pid="SOMEBODY"), flags_adt(pid="SECRETID7")],
        [labs_oru(pid="SECRETID77||||19660102|F"), flags_adt(pid="SECRETID77||||19660101|M")],
        [labs_oru(pid="SECRETID77^^^ELSEWHERE")],
        [labs_oru(taken="20260224"), labs_oru(order="8", taken="202603061000")],
        [oru(obx("2160-0^^LN", 2.8, "mg"), obx("1975-2^^LN", 12))],
    ],
    ids=["other ID", "other birth date or sex", "other issuer", "stale or late", "unknown unit"],
)
def test_what_may_not_be_used_changes_nothing(bench, blocks):
    assert bench.tell(*blocks).version == 1
    assert bench.store.database.run("SELECT count(*) FROM observations")[0][0] >= 2


def test_data_that_contradicts_the_indication_beats_the_route(bench):
    (risk,) = bench.scan(indications=("he",)).risks
    assert (risk.predictor, bench.analyses) == ("radiomics", 0)
    assert "not known for the time of the scan: ascites, peritonitis, variceal bleeding" in risk.notes[0]
    assert (
        bench.tell(message("ADT^A08", "DG1|1||K76.82^^I10||202603041000")).version == 2
    )  # the outcome itself
    (risk,) = bench.tell(oru(obx("6301-6", 1.1))).risks
    assert (risk.probability, risk.criteria["INR at least 1.5"]) == (None, "not met")
    strike_value(bench.store, 2, "somebody")
    assert bench.tell(oru(obx("6301-6", 1.1))).risks[0].predictor == "radiomics"


def test_erasure_takes_one_issuers_patient_in_any_letter_case(bench):
    def left():
        return {tuple(row) for row in bench.store.database.run("SELECT patient_id, issuer FROM observations")}

    bench.tell(
        *(labs_oru(pid=f"7^^^{name}", order=name) for name in ("NORTH", "North", "SOUTH")),
        labs_oru(pid="TEMP^^^north"),
        message("ADT^A40", "MRG|TEMP^^^NORTH", pid="7^^^North"),
    )
    with pytest.raises(SetupError, match="--issuer"):
        holdings_of(bench.store, "7", None)
    erase(bench.store, holdings_of(bench.store, "7", "north"), "somebody")
    assert left() == {("7", "SOUTH")}
    bench.tell(labs_oru(pid="7^^^South", order="8"))
    erase(bench.store, holdings_of(bench.store, "7", None), "somebody")
    assert left() == set()


def test_a_correction_finds_its_value_whatever_the_issuers_letter_case(bench):
    bench.tell(oru(obx("6301-6", 2.2), pid="7^^^NORTH"), oru(obx("6301-6", 1.1, status="C"), pid="7^^^North"))
    assert [entry.observation.value for entry in bench.store.observations.under("7")] == [1.1]


def test_a_merge_brings_the_other_ids_data_and_erasure_takes_both(bench):
    assert (
        bench.tell(
            labs_oru(pid="TEMP^^^^MR~REGIONAL^^^STATE^PI"), flags_adt(pid="TEMP"), labs_oru(pid="SOMEBODY")
        ).version
        == 1
    )
    assert bench.tell(message("ADT^A40", "MRG|TEMP")).risks[0].predictor == "integrated"
    unmerge(bench.store, "SECRETID77", "somebody")
    assert bench.settle().risks[0].probability is None
    bench.tell(message("ADT^A40", "MRG|TEMP"))
    erase(bench.store, holdings_of(bench.store, "SECRETID77", None), "somebody")
    stored = b"".join(path.read_bytes() for path in bench.store.folder.root.rglob("*") if path.is_file())
    assert [name in stored for name in (b"SECRETID77", b"TEMP", b"REGIONAL", b"SOMEBODY")] == [
        False,
        False,
        False,
        True,
    ]


def test_a_late_correction_keeps_the_values_that_retention_has_deleted(bench):
    bench.tell(labs_oru(), flags_adt())
    bench.age(100)
    result = bench.tell(oru(obx("1975-2", 20, "mg/dL", "C")))
    assert (result.version, result.risks[0].predictor, result.chart.values[0].value) == (3, "integrated", 20)
    assert bench.deliver() == ["SR", "SUMMARY"]


def test_a_retraction_and_a_withdrawn_model_are_not_undone_by_data(benches):
    retracted, withdrawn = benches(), benches()
    jobs.retract(retracted.store, 1, "wrong patient", "somebody")
    assert retracted.tell(labs_oru(), flags_adt()).retracted
    Shelf(withdrawn.store.folder.models).go_back("he")
    assert withdrawn.tell(labs_oru(), flags_adt()).risks[0].withheld == ("the site has withdrawn the model",)


def test_fhir_with_tokens_follows_changes_and_takes_nobody_elses_data(bench, caplog):
    (bench.folder / "secret").write_text("secret\n")
    resources = fhir_resources()
    stranger = resources[2] | {
        "id": "x",
        "subject": {"reference": "Patient/pp"},
        "valueQuantity": {"value": 9},
    }
    with Fhir([*resources, stranger, {"resourceType": "Patient", "id": "pp"}], token="one") as server:
        login = {"token_url": f"{server.url}/token", "client_id": "node", "client_secret_file": "secret"}
        assert bench.ask(server.settings).version == 1
        assert "HTTP 401" in caplog.text
        assert bench.ask(server.settings, **login).chart.values[2].value == 2.2
        server.status = 503
        assert bench.ask(server.settings, **login).version == 2
        server.status, server.next_page_at = 200, "http://127.0.0.1:1"
        assert bench.ask(server.settings, **login).version == 2
        assert "next page is at" in caplog.text
        server.next_page_at, server.resources = None, resources[:-1]
        assert bench.ask(server.settings, **login).risks[0].predictor == "radiomics"
        bench.now, server.requests = bench.now + 8 * DAY, []
        bench.ask(server.settings, **login)
        assert not server.requests
    assert "SECRET" not in caplog.text


def test_a_fhir_server_that_never_answers_is_given_up_on(bench, caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"url": f"http://127.0.0.1:{silent.getsockname()[1]}", "identifier_system": "urn:mrn"}
        assert bench.ask(settings, timeout_seconds=0.2).version == 1
    assert "timed out" in caplog.text


def test_a_birth_date_from_the_feed_beats_an_adult_age_in_the_images(bench):
    unborn = {"PatientID": "OTHER", "PatientBirthDate": "", "PatientAge": "045Y"}
    assert bench.scan(slices_of(**unborn), indications=("he",)).risks[0].probability is not None
    bench.tell(flags_adt(pid="OTHER^^^^MR||Name||20120101|"))
    assert bench.store.results.latest(2).risks[0].probability is None


def test_an_earlier_study_shows_the_change_whichever_came_first(bench):
    bench.scan(indications=("he",))
    assert (
        bench.scan(slices_of(**WOMAN | {"PatientBirthDate": "19500101"}, StudyDate="20260201")).change is None
    )
    assert bench.settle().change is None
    earlier = bench.scan(slices_of(**WOMAN, StudyDate="20250901"), indications=("he",))
    later = bench.settle()
    assert (earlier.change, later.change.probabilities) == (None, {"he": earlier.risks[0].probability})
    liver = f"{earlier.measurements[0].volume_ml:,.0f}"
    assert f"Since the scan of 2025-09-01: liver {liver} to {liver} mL (+0%)" in words(bench.object(Kind.SR))
    assert bench.tell(flags_adt()).change.probabilities == {}
    jobs.retract(bench.store, 3, "wrong patient", "somebody")
    assert bench.settle().change is None


def test_corrected_outlines_are_measured_and_scored_and_outlive_the_images(bench):
    before, original = bench.scan(indications=("he",)), bench.object(Kind.SEG)
    assert bench.scan([edited(original, keep=1)[0]]).version == before.version  # a copy under a new UID
    resaved, _ = edited(original, keep=1)
    del resaved.ImageComments
    assert bench.scan([resaved]).version == before.version
    seg, volume = edited(original)
    after = bench.scan([seg])
    assert after.measurements[0].volume_ml == pytest.approx(volume)
    assert after.measurements[1:] == before.measurements[1:]
    assert after.risks[0].probability not in (None, before.risks[0].probability)
    assert "after corrected outlines" in words(bench.object(Kind.SR))
    assert "corrected by hand: liver" in words(bench.object(Kind.SR))
    assert bench.tell(flags_adt()).version == after.version + 1
    bench.age(40)
    assert bench.scan().version == after.version + 1
    seg, volume = edited(original, keep=0.7)  # with the same content time as the first
    assert bench.scan([seg]).measurements[0].volume_ml == pytest.approx(volume)


def test_outlines_that_cannot_be_used_are_answered_with_the_reason(bench):
    original, before = bench.object(Kind.SEG), bench.settle()
    foreign, _ = edited(original)
    foreign.ContentDescription = "Another maker's"
    for segment in foreign.SegmentSequence[1:]:
        segment.SegmentLabel = "Something"
    assert bench.scan([foreign]).version == 1
    after = bench.scan([edited(original, keep=0.05)[0]])
    assert (after.version, after.findings, bench.analyses) == (2, before.findings, 0)
    assert "were not applied: the liver" in words(bench.object(Kind.SR))
    renamed, _ = edited(original)
    renamed.SegmentSequence[0].SegmentLabel = "Liver corrected"
    assert bench.scan([renamed]).unapplied == "a segment was renamed; call it just 'Liver'"


def test_the_ct_is_fetched_again_or_the_report_says_why_not(bench, monkeypatch):
    def pull(key, config, ways, out, modality):
        assert key == ("StudyInstanceUID", SLICES[0].StudyInstanceUID)
        (out / "study").mkdir()
        for one in SLICES:
            one.save_as(out / f"study/{safe_name(one.SOPInstanceUID)}.dcm", enforce_file_format=True)

    seg, volume = edited(bench.object(Kind.SEG))
    bench.age(8)
    assert "has deleted the scan, and it could not be fetched" in bench.scan([seg]).unapplied
    monkeypatch.setattr(refetch, "pull_study", pull)
    result = bench.scan([seg])
    assert (result.measurements[0].volume_ml, result.unapplied) == (pytest.approx(volume), None)


def test_entered_findings_stay_with_their_study_and_leave_with_a_corrected_id(bench, cli):
    config = ("--config", bench.folder / "hepanode.toml")
    flags = ("ascites=yes", "peritonitis=no", "variceal_bleeding=no")
    assert cli("jobs", "enter", 1, *flags, "--indication", "he", *config)[0] == 0
    assert bench.settle().risks[0].predictor == "integrated"
    bench.age(100)
    assert cli("jobs", "enter", 1, "ascites=", *config)[0] == 0
    assert bench.settle().risks[0].predictor == "radiomics"
    bench.scan(slices_of(PatientID="ANOTHER", StudyInstanceUID=SLICES[0].StudyInstanceUID))
    assert [entry.observation.value for entry in bench.store.observations.under("SECRETID77")] == [None] * 3
