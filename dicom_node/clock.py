"""Time, passed in so that tests can move it."""

from collections.abc import Callable
from datetime import datetime

# Seconds since 1970, as `time.time` gives them.
Clock = Callable[[], float]
HOUR, DAY = 3600, 86400


def local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds)).astimezone()
