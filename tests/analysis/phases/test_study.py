from collections import Counter

import pytest

from analysis.errors import Declined
from analysis.outliners import NetworkOutliner
from analysis.phases import study as module
from analysis.scan_kinds import Modality, Phase
from analysis.series.files import find_series
from analysis.series.rules import SeriesRules
from tests.support.phases import flat, phased_study
from tests.support.scans import KnownLabels, phantom, saved

TWO = (Phase.ARTERIAL, Phase.PORTAL)


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    return find_series(saved(flat(phased_study(TWO)), tmp_path_factory.mktemp("ct")))


def opened(series, wanted):
    outliner = NetworkOutliner(KnownLabels(phantom().labels))
    return module.PhasedStudy(series, Modality.CT, SeriesRules(), outliner, wanted)


def test_a_wanted_phase_is_read_once_and_no_other_is_kept(series, monkeypatch):
    reads, read_scan = Counter(), module.read_scan

    def counted(stack):
        reads[stack.header.SeriesNumber] += 1
        return read_scan(stack)

    monkeypatch.setattr(module, "read_scan", counted)
    study = opened(series, [Phase.PORTAL])
    assert [reads[study.scan(phase).stack.header.SeriesNumber] for phase in TWO] == [2, 1]


def test_a_corrected_age_changes_the_digest_and_phases_must_be_one_patients(series, monkeypatch):
    study = opened(series, TWO)
    adult = study.digest([Phase.PORTAL])
    monkeypatch.setattr(study.scan(Phase.PORTAL).stack.header, "PatientAge", "016Y")
    assert study.digest([Phase.PORTAL]) != adult
    study.check_has(TWO)
    monkeypatch.setattr(study.scan(Phase.PORTAL).stack.header, "PatientBirthDate", "20100101")
    with pytest.raises(Declined, match="disagree on who the patient is"):
        study.check_has(TWO)
