"""What one message, search or sheet says."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.clinical.observation import Entry, Merge, Person

NOT_FINAL = "it is not final"


@dataclass(frozen=True)
class Withdrawal:
    """Cancels each of a patient's values whose ref has this `prefix` and `suffix`, unless the batch states it anew.

    With `since`, it spares older values of the facts that pass. With `if_sole`, it does nothing if several fit.
    """

    person: Person
    prefix: str
    since: float | None = None
    suffix: str = ""
    if_sole: bool = False


@dataclass(frozen=True)
class Batch:
    """`issued` is when the source said it, where it tells; an older word never replaces a newer one.

    `undated` are the refs that have only their message's time, so that repeating them makes them no younger.
    `now_final` are whose and which values, kept so far with the problem NOT_FINAL, may be used as they are.
    """

    entries: Sequence[Entry] = ()
    merges: Sequence[Merge] = ()
    issued: float | None = None
    undated: frozenset[str] = frozenset()
    withdrawals: Sequence[Withdrawal] = ()
    now_final: Sequence[tuple[Person, str]] = ()
