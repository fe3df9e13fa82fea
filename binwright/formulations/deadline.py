"""The time limit that all solver calls for one column share."""

import time
from dataclasses import dataclass, field

from binwright.core.notes import TimeoutNote


@dataclass(frozen=True)
class Deadline:
    """A limit of `time_limit` seconds, measured from construction."""

    time_limit: float
    start_time: float = field(default_factory=time.monotonic)

    @property
    def remaining_seconds(self) -> float:
        return max(self.time_limit - (time.monotonic() - self.start_time), 0.0)

    @property
    def timeout_note(self) -> TimeoutNote:
        return TimeoutNote(f"stopped at the time limit of {self.time_limit:g} s")
