"""What every page of the console shares."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dicom_node.config import Console
from dicom_node.console.sessions import Attempts, Sessions
from dicom_node.operations.doctor import Diagnosis
from dicom_node.store.store import Store


@dataclass
class Site:
    """`echoes` holds each peer's latest check with its time, and `weights` says which are loaded."""

    settings: Console
    store: Store
    is_ready: Callable[[], bool]
    weights: str
    echoes: dict[str, tuple[float, Diagnosis]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.sessions = Sessions(self.store.clock, self.settings.idle_minutes * 60)
        self.attempts = Attempts(self.store.clock)

    @property
    def cookie(self) -> str:
        """Cookies are shared between a host's ports, so each node needs its own name."""
        return f"{'__Host-' * bool(self.settings.certificate)}hepanode-{self.settings.port}"

    @property
    def problem(self) -> str | None:
        """What keeps the node from taking or answering studies."""
        return "not ready" if not self.is_ready() else "low on disk" if self.store.low_on_disk else None
