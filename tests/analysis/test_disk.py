import os
from pathlib import Path

import pytest

from analysis.disk import staged_folder, write_file


def test_content_is_synced_before_it_gets_its_name_and_the_name_after(tmp_path, monkeypatch):
    target, synced, real = tmp_path / "image", [], os.fsync

    def spy(descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").resolve()
        synced.append((path.is_dir() or path.read_bytes(), target.exists()))
        real(descriptor)

    monkeypatch.setattr(os, "fsync", spy)
    write_file(target, b"pixels")
    assert synced == [(b"pixels", False), (True, True)]


def test_a_failed_write_keeps_the_old_content_and_leaves_no_draft(tmp_path):
    write_file(tmp_path / "file", b"old")
    with pytest.raises(TypeError):
        write_file(tmp_path / "file", "not bytes")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_staged_folder_appears_whole_and_the_first_writer_wins(tmp_path):
    with staged_folder(tmp_path / "graph", may_exist=True) as slow:
        (slow / "file").write_text("slow")
        assert not (tmp_path / "graph").exists()
        with staged_folder(tmp_path / "graph") as quick:
            (quick / "file").write_text("quick")
    assert [path.read_text() for path in tmp_path.glob("*/file")] == ["quick"]
