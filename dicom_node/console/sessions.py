"""Who is logged in, and who has tried too often. A restart forgets both."""

import secrets
import threading
from dataclasses import dataclass, field

from dicom_node.clock import HOUR, Clock
from dicom_node.store.accounts import Account
from dicom_node.store.search import JobFilter

LONGEST_SESSION = 12 * HOUR
ATTEMPT_SECONDS = 900
MOST_ATTEMPTS = {"name": 5, "address": 25}


@dataclass
class Session:
    """`searches` are kept here and not in the address, so that no browser history or proxy log gets a patient's ID."""

    account: Account
    began: float
    last_seen: float
    csrf: str = field(default_factory=secrets.token_urlsafe)
    searches: dict[str, JobFilter] = field(default_factory=dict)
    drafts: dict[int, dict[str, str]] = field(default_factory=dict)
    viewed: set[int] = field(default_factory=set)
    message: tuple[str, bool] | None = None


@dataclass
class Sessions:
    clock: Clock
    idle_seconds: float
    _open: dict[str, Session] = field(default_factory=dict)

    def begin(self, account: Account) -> str:
        for token in list(self._open):
            self.find(token)  # which drops those that have run out
        token = secrets.token_urlsafe()
        self._open[token] = Session(account, self.clock(), self.clock())
        return token

    def find(self, token: str) -> Session | None:
        session, now = self._open.get(token), self.clock()
        if session and (now - session.last_seen > self.idle_seconds or now - session.began > LONGEST_SESSION):
            self.end(token)
            return None
        return session

    def end(self, token: str) -> None:
        self._open.pop(token, None)


@dataclass
class Attempts:
    """Hold `turn` from `allow` to `failed`. That also keeps Argon2's 64 MB to one login at a time."""

    clock: Clock
    turn: threading.Lock = field(default_factory=threading.Lock)
    _failures: list[tuple[float, dict[str, str]]] = field(default_factory=list)

    def allow(self, **who: str) -> bool:
        self._failures = [one for one in self._failures if self.clock() - one[0] < ATTEMPT_SECONDS]
        return all(
            sum(earlier[key] == value for _, earlier in self._failures) < MOST_ATTEMPTS[key]
            for key, value in who.items()
        )

    def failed(self, **who: str) -> None:
        self._failures.append((self.clock(), who))
