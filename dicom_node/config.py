"""The node's settings, read once from a TOML file."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, ValidationInfo, model_validator

from analysis.plain import Plain
from analysis.radiomics.settings import Engine
from analysis.segmentation.settings import Device, EngineName
from analysis.series.rules import SeriesRules
from models.recipes import RECIPES


def _ae_title(title: str) -> str:
    title = title.strip()
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError("an AE title has 1 to 16 ASCII characters and no backslash")
    return title


def _host(host: str) -> str:
    if not host or not all(character.isalnum() or character in ".:-_" for character in host):
        raise ValueError("must be one IP address or host name")
    return host


def _indication(name: str) -> str:
    if name.lower() not in RECIPES:
        raise ValueError(f"'{name}' is not one of {', '.join(RECIPES)}")
    return name.lower()


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


AeTitle = Annotated[str, AfterValidator(_ae_title)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Indications = tuple[Annotated[str, AfterValidator(_indication)], ...]
Place = Annotated[Path, AfterValidator(_beside_config)]


class Listener(Plain):
    ae_title: AeTitle = "HEPANODE"
    host: Host = "127.0.0.1"
    port: Port = 11112
    quiet_seconds: float = Field(30, ge=0)
    idle_seconds: PositiveFloat = 300
    indications: Indications = ()


class Sender(Plain):
    ae_title: AeTitle
    host: Host


class Peer(Plain):
    ae_title: AeTitle
    host: Host
    port: Port


class Destination(Peer):
    name: str = Field(min_length=1)


class Cohort(Plain):
    ae_title: AeTitle = "HEPANODE_PULL"
    port: Port = 11113
    pause_seconds: float = Field(1, ge=0)
    pacs: Peer | None = None


class Segmentation(Plain):
    weights: Place | None = None
    engine: EngineName = EngineName.FAST
    device: Device = Device.AUTO


class Radiomics(Plain):
    engine: Engine = Engine.FAST


class Report(Plain):
    standard_title: bool = False


class Jobs(Plain):
    attempts: PositiveInt = 3
    timeout_seconds: PositiveFloat = 3600
    first_retry_seconds: PositiveFloat = 5
    longest_retry_seconds: PositiveFloat = 600

    def retry_delay(self, failures: int) -> float:
        return float(min(self.first_retry_seconds * 2 ** min(failures - 1, 30), self.longest_retry_seconds))


class Console(Plain):
    port: Port = 8080


class Config(Plain):
    data_dir: Place
    allow_test_material: bool = False
    listener: Listener = Listener()
    senders: tuple[Sender, ...] = ()
    destinations: tuple[Destination, ...] = ()
    series: SeriesRules = SeriesRules()
    segmentation: Segmentation = Segmentation()
    radiomics: Radiomics = Radiomics()
    report: Report = Report()
    jobs: Jobs = Jobs()
    cohort: Cohort = Cohort()
    console: Console | None = None

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [destination.name for destination in self.destinations]
        if len(set(names)) < len(names):
            raise ValueError(f"destinations.name: each destination needs its own name, but they are {names}")
        if self.cohort.ae_title == self.listener.ae_title:
            raise ValueError(
                "cohort.ae_title: must differ from the listener's, or pulled studies would get results"
            )
        return self

    @property
    def weights_dir(self) -> Path:
        return self.segmentation.weights or self.data_dir / "weights"
