"""The definition of a benchmark case."""

from collections.abc import Callable
from dataclasses import dataclass

type TimedCall = Callable[[], object]


@dataclass(frozen=True)
class Case:
    """A call of binwright, and a reference call: a peer's, or related work where no peer exists."""

    label: str
    call: TimedCall
    reference_call: TimedCall
    reference: str = "optbinning"
    target: float | None = 10  # the reference's time divided by binwright's
    floor: tuple[str, TimedCall] | None = None  # the part of `call` that another library performs
