import pytest

from models.ordinal import learners


@pytest.fixture(autouse=True)
def _small_forests(monkeypatch):
    monkeypatch.setattr(learners, "TREES", 40)
