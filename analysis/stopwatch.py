"""Where the time of one analysis goes."""

import time
from enum import StrEnum


class Step(StrEnum):
    ARRIVING = "Receiving and quiet time"
    WAITING = "Waiting in the queue"
    READING = "Reading the images"
    OUTLINING = "Outlining"
    REGISTERING = "Registering the phases"
    MEASURING = "Measuring"
    WRITING = "Scoring and writing"


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._since = time.perf_counter()

    def lap(self, step: Step) -> None:
        """Count the time since the last lap towards `step`."""
        before, self._since = self._since, time.perf_counter()
        self.seconds[step] = self.seconds.get(step, 0) + self._since - before
