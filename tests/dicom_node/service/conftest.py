import pytest

from tests.support.node import Pacs


@pytest.fixture(scope="module")
def pacs():
    with Pacs() as pacs:
        yield pacs
