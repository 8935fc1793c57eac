"""A kill cannot show a missing fsync, since the kernel's cache outlives it. So these watch the calls."""

import os
from pathlib import Path

import pytest

from analysis.disk import make_folder, staged_folder
from dicom_node.config import Config
from dicom_node.results.result import Result, SeriesNote
from dicom_node.store.store import open_store
from dicom_node.store.studies import StudyKey
from tests.support.scans import WHEN


@pytest.fixture
def synced(monkeypatch):
    """Each synced path's name, with what it held at that moment if it is a folder."""
    calls = []

    def spy(descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").resolve()
        calls.append((path.name, sorted(one.name for one in path.glob("*"))))

    monkeypatch.setattr(os, "fsync", spy)
    return calls


def test_each_new_folder_is_synced_into_its_parent(tmp_path, synced):
    make_folder(tmp_path / "spool" / "1")
    assert synced == [(tmp_path.name, ["spool"]), ("spool", ["1"])]


def test_a_staged_folder_is_synced_before_it_gets_its_name_and_the_name_after(tmp_path, synced):
    with staged_folder(tmp_path / "backup") as draft:
        (draft / "file").touch()
        synced.clear()
    assert synced == [("file", []), (draft.name, ["file"]), (tmp_path.name, ["backup"])]


def test_a_commit_is_synced_and_so_are_the_files_that_it_promises(tmp_path, synced):
    series = SeriesNote(uid="1.2.3", number="1", description="", images=1)
    blank = {"replaces": None, "test_only": True, "software": "", "scanned": None, "other_series": ()}
    result = Result(version=1, created=WHEN, study_uid="1.2", series=series, failure="a gap", **blank)
    with open_store(Config(data_dir=tmp_path), WHEN.timestamp) as store:
        assert store.database.run("PRAGMA synchronous")[0][0] >= 2  # FULL
        job = store.studies.open(StudyKey("1.2", "P", "", "A", ""), {}, names_patient=True)
        make_folder(draft := store.folder.results(job) / "draft")
        (draft / "sr.dcm").touch()
        with store.database.transaction():
            store.publish(job, result, [], draft)
            assert synced[-2:] == [("draft", ["sr.dcm"]), (str(job), ["v1"])]
