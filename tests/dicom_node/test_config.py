import re
from pathlib import Path

import pytest

from analysis.errors import SetupError
from analysis.plain import Plain
from dicom_node.config import Config, Fhir, Hl7
from tests.support.node import write_config

EXAMPLES = "weights|pacs|routes|oldest|codes|drop_folder|windows|url|name|authorization|certificate|key"
SECRET_IN_CLEAR = {"url": "https://localhost", "token_url": "http://localhost"} | dict.fromkeys(
    ("identifier_system", "client_id", "client_secret_file"), "a"
)
SAMPLE = Path(__file__).parents[2] / "config/hepanode.toml"


def keys_of(settings):
    for name, value in settings:
        yield from keys_of(value) if isinstance(value, Plain) else [name]


def test_the_sample_shows_every_key_with_its_true_default(tmp_path):
    text = SAMPLE.read_text()
    # A section that is commented out as a whole stays so.
    sections = re.sub(r"^# \[.*?(\n\n|\Z)", "", text, flags=re.M | re.S)
    (tmp_path / "all.toml").write_text(re.sub(rf"^# (?!{EXAMPLES})(\w+ = )", r"\1", sections, flags=re.M))
    config = Config.read(SAMPLE)
    assert Config.read(tmp_path / "all.toml") == config
    keys = [*keys_of(config), *Hl7.model_fields, *Fhir.model_fields]
    assert [key for key in keys if not re.search(rf"^(# )?\[*(\w+\.)?{key}( = |\])", text, re.M)] == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"listener": {"prot": 104}}, "listener.prot: unknown key"),
        ({"listener": {"port": 70000}}, "listener.port: Input should be less than"),
        ({"listener": {"port": True}}, "listener.port: Input should be a valid integer"),
        ({"retention": {"image_days": False}}, "retention.image_days: Input should be a valid number"),
        ({"data_dir": ""}, "data_dir: must name"),
        ({"listener": {"host": "127.0.0.1:104"}}, "listener.host: must be one"),
        ({"listener": {"host": "127.0.0.010"}}, "listener.host: must be one"),
        ({"listener": {"host": "pacs..example"}}, "listener.host: must be one"),
        ({"listener": {"indications": "he"}}, "listener.indications: must be a list"),
        ({"listener": {"ae_title": "A" * 17}}, "listener.ae_title: an AE title has 1 to 16"),
        ({"listener": {"indications": ["stones"]}}, r"listener.indications\[1\]: 'stones' is not one of he"),
        ({"senders": [{"ae_title": "PACS"}]}, r"senders\[1\].host: this key is required"),
        ({"listener": {"tls": True}}, r"a \[tls\] section"),
        ({"destinations": [{"name": "x", "host": "pacs"}]}, "either ae_title, host and port, or url"),
        ({"console": {"host": "0.0.0.0"}}, "console: it shows patient data"),
        ({"console": {"host": "127.0.0.1.example"}}, "console: it shows patient data"),
        ({"clinical": {"fhir": SECRET_IN_CLEAR}}, "clinical.fhir: token_url must start with https"),
        ({"cluster": {"scheduler": "tcp://plain:8786"}}, "cluster.scheduler"),
        ({"segmentation": {"engine": "quick"}}, "segmentation.engine: Input should be 'fast' or"),
    ],
)
def test_a_wrong_key_is_named(tmp_path, changes, message):
    with pytest.raises(SetupError, match=message):
        Config.read(write_config(tmp_path, **changes))


def test_paths_start_at_the_file(tmp_path):
    (tmp_path / "site.toml").write_text('data_dir = "data"')
    assert Config.read(tmp_path / "site.toml").weights_dir == tmp_path / "data/weights"


def test_retries_back_off_to_a_ceiling():
    assert [Config.read(SAMPLE).jobs.retry_delay(n) for n in (1, 2, 3, 8, 5000)] == [5, 10, 20, 600, 600]
