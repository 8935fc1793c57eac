import os

import pytest
from hypothesis import HealthCheck, settings

from dicom_node.logs import silence_libraries

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
    database=None,
)
settings.load_profile("seeded")
# Two test processes share the cores; BLAS threads that spin would only slow each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def _own_state(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def _quiet_libraries():
    silence_libraries()


@pytest.fixture(scope="session")
def networks():
    """The demo's networks on the fast engine."""
    from dicom_node.pipeline import load_networks
    from tests.support.scans import DEMO_CONFIG

    return load_networks(DEMO_CONFIG)


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its exit status and what it printed."""
    from dicom_node.cli.main import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stopped.value.code, printed.out + printed.err

    return run
