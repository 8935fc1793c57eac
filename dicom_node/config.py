"""The node's settings, read once from a TOML file."""

import os
import re
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    model_validator,
)

from analysis.plain import Plain
from analysis.radiomics.settings import Engine
from analysis.segmentation.settings import Device, EngineName
from analysis.series.rules import SeriesRules
from dicom_node.results.written import Kind
from models.clinical.facts import FACTS, Window, fact_named
from models.recipes import RECIPES


def _ae_title(title: str) -> str:
    title = title.strip()
    if not (0 < len(title) <= 16 and title.isascii() and title.isprintable()) or "\\" in title:
        raise ValueError("an AE title has 1 to 16 ASCII characters and no backslash")
    return title


def _host(host: str) -> str:
    try:
        if re.fullmatch(r"[\d.]+", host) or not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", host):
            ip_address(host)  # the C library would read 010 as 8
    except ValueError:
        raise ValueError("must be one host name or IP address, with no port and no leading zeros") from None
    return host


def _indication(name: str) -> str:
    if name.lower() not in RECIPES:
        raise ValueError(f"'{name}' is not one of {', '.join(RECIPES)}")
    return name.lower()


def _fact(name: str) -> str:
    if (fact := fact_named(name)) is None:
        raise ValueError(f"'{name}' is not one of {', '.join(FACTS)}")
    return fact.name


def _not_empty(path: object) -> object:
    if path == "":  # it would stand for the config's own folder
        raise ValueError("must name a file or folder")
    return path


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / os.path.expanduser(path)  # noqa: PTH111 - Path's raises for an unknown user


AeTitle = Annotated[str, AfterValidator(_ae_title)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535, strict=True)]
Span = Annotated[float, Field(ge=0, strict=True)]  # or `image_days = false` would mean 0
Indications = tuple[Annotated[str, AfterValidator(_indication)], ...]
FactName = Annotated[str, AfterValidator(_fact)]
Url = Annotated[str, Field(pattern=r"^https?://[^/@\s]+(/[^\s?#]*)?$")]
Place = Annotated[Path, BeforeValidator(_not_empty), AfterValidator(_beside_config)]


class Route(Plain):
    ae_title: AeTitle
    indications: Indications = ()


class Listener(Route):
    ae_title: AeTitle = "HEPANODE"
    host: Host = "127.0.0.1"
    port: Port = 11112
    tls: bool = False
    quiet_seconds: Span = 30
    phases_seconds: Span = 600
    idle_seconds: PositiveFloat = 300
    oldest_study_days: Annotated[int, Field(gt=0, le=36500)] | None = None
    routes: tuple[Route, ...] = ()


class Tls(Plain):
    certificate: Place
    key: Place
    trusted: Place


class Sender(Plain):
    ae_title: AeTitle
    host: Host


class Peer(Sender):
    port: Port
    tls: bool = False


class Destination(Plain):
    """Reached by C-STORE at `ae_title`, `host` and `port`, or by STOW-RS at `url`."""

    name: str = Field(min_length=1)
    ae_title: AeTitle | None = None
    host: Host | None = None
    port: Port | None = None
    url: Url | None = None
    authorization_file: Place | None = None
    tls: bool = False
    commitment: bool = True
    objects: tuple[Literal["seg", "sr", "summary", "pdf"], ...] = Field(
        ("seg", "sr", "summary"), min_length=1
    )

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if [value is None for value in (self.ae_title, self.host, self.port)] != [bool(self.url)] * 3:
            raise ValueError("give either ae_title, host and port, or url")
        if self.tls and self.address.startswith("http://"):
            raise ValueError("with tls, the url must start with https://")
        return self

    @property
    def peer(self) -> Peer | None:
        return None if self.url else Peer(**self.model_dump(include=set(Peer.model_fields)))

    @property
    def address(self) -> str:
        return self.url or self.ae_title or ""

    def takes(self, kind: Kind) -> bool:
        return kind is Kind.REJECTION or kind.name.lower() in self.objects


class Limits(Plain):
    instance_mb: PositiveInt = 2048
    series_images: PositiveInt = 5000
    associations: Annotated[int, Field(gt=0, le=256)] = 64
    free_disk_gb: PositiveFloat = 2


class Retention(Plain):
    image_days: Span = 7
    result_days: Span = 30
    clinical_days: float = Field(90, gt=0, le=36500)
    diagnosis_days: float = Field(730, gt=0, le=36500)


class Hl7Sender(Plain):
    host: Host
    application: str | None = None


class Hl7(Plain):
    host: Host = "127.0.0.1"
    port: Port = 2575
    tls: bool = False
    senders: tuple[Hl7Sender, ...] = Field(min_length=1)


class Fhir(Plain):
    url: Url
    identifier_system: str = Field(min_length=1)
    tls: bool = False
    authorization_file: Place | None = None
    token_url: Url | None = None
    client_id: str | None = None
    client_secret_file: Place | None = None
    scope: str = "system/Patient.read system/Observation.read system/Condition.read"
    timeout_seconds: PositiveFloat = 30
    poll_seconds: PositiveFloat = 900
    follow_days: PositiveFloat = 7

    @model_validator(mode="after")
    def _one_login(self) -> Self:
        given = {value is not None for value in (self.token_url, self.client_id, self.client_secret_file)}
        if len(given) > 1 or (self.token_url and self.authorization_file):
            raise ValueError(
                "give either authorization_file, or token_url with client_id and client_secret_file"
            )
        if self.tls and self.url.startswith("http://"):
            raise ValueError("with tls, the url must start with https://")
        if self.url.startswith("https://") and (self.token_url or "").startswith("http://"):
            raise ValueError(
                "token_url must start with https://, as url does, or the secret would go in clear"
            )
        return self


class NamedWindow(Window):
    name: FactName


class Clinical(Plain):
    own_issuers: tuple[str, ...] = ()
    settle_seconds: Span = 30
    codes: Place | None = None
    drop_folder: Place | None = None
    windows: tuple[NamedWindow, ...] = ()
    hl7: Hl7 | None = None
    fhir: Fhir | None = None

    @property
    def window_of(self) -> dict[str, Window]:
        return {name: fact.window for name, fact in FACTS.items()} | {own.name: own for own in self.windows}


class Cluster(Plain):
    scheduler: str = Field(pattern=r"^tls://\S+$")


class Cohort(Plain):
    ae_title: AeTitle = "HEPANODE_PULL"
    port: Port = 11113
    pause_seconds: Span = 1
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
    commitment_seconds: PositiveFloat = 1800
    drain_seconds: Span = 60

    def retry_delay(self, failures: int) -> float:
        return float(min(self.first_retry_seconds * 2 ** min(failures - 1, 30), self.longest_retry_seconds))


class Console(Plain):
    host: Host = "127.0.0.1"
    port: Port = 8080
    certificate: Place | None = None
    key: Place | None = None
    idle_minutes: Annotated[float, Field(gt=0, le=720)] = 15

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if (self.certificate is None) != (self.key is None):
            raise ValueError("give both certificate and key")
        if not (self.certificate or re.fullmatch(r"localhost|::1|127(\.\d+){3}", self.host)):
            raise ValueError(
                "it shows patient data, so any host but loopback needs certificate and key for TLS"
            )
        return self

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http{'s' * bool(self.certificate)}://{host}:{self.port}"


class Config(Plain):
    data_dir: Place
    allow_test_material: bool = False
    shadow: bool = False
    listener: Listener = Listener()
    tls: Tls | None = None
    senders: tuple[Sender, ...] = ()
    destinations: tuple[Destination, ...] = ()
    series: SeriesRules = SeriesRules()
    segmentation: Segmentation = Segmentation()
    radiomics: Radiomics = Radiomics()
    report: Report = Report()
    jobs: Jobs = Jobs()
    limits: Limits = Limits()
    retention: Retention = Retention()
    clinical: Clinical = Clinical()
    cluster: Cluster | None = None
    cohort: Cohort = Cohort()
    console: Console | None = None

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = [destination.name for destination in self.destinations]
        if len(set(names)) < len(names):
            raise ValueError(f"destinations.name: each destination needs its own name, but they are {names}")
        titles = [route.ae_title for route in (self.listener, *self.listener.routes)]
        if len(set(titles)) < len(titles):
            raise ValueError(f"listener.routes: each needs its own AE title, but they are {titles}")
        if self.cohort.ae_title in titles:
            raise ValueError(
                "cohort.ae_title: must differ from the listener's, or pulled studies would get results"
            )
        return self

    @model_validator(mode="after")
    def _has_certificates(self) -> Self:
        users = (self.listener, *self.destinations, self.cohort.pacs, self.clinical.hl7, self.clinical.fhir)
        if not self.tls and (self.cluster or any(user and user.tls for user in users)):
            raise ValueError("tls: a [tls] section with the certificates is needed, since something uses TLS")
        return self

    @property
    def active_destinations(self) -> tuple[Destination, ...]:
        return () if self.shadow else self.destinations

    @property
    def weights_dir(self) -> Path:
        return self.segmentation.weights or self.data_dir / "weights"
