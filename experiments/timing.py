"""Side-by-side timing, shared by the benchmarks."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass


def measure_seconds(
    function: Callable[[], object], min_seconds: float = 1.0, min_runs: int = 3
) -> float:
    """Return the minimum time of `function`, after one untimed warm-up call.

    It runs at least `min_runs` times and for at least `min_seconds` in total.
    """
    times: list[float] = []
    with warnings.catch_warnings(action="ignore"):
        function()
        while len(times) < min_runs or sum(times) < min_seconds:
            start = time.perf_counter()
            function()
            times.append(time.perf_counter() - start)
    return min(times)


@dataclass(frozen=True)
class SpeedComparison:
    """One benchmark result: binwright's time, a peer's time, and the target speedup."""

    label: str
    peer: str
    binwright_seconds: float
    peer_seconds: float
    target: float | None = None

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.binwright_seconds

    def __str__(self) -> str:
        status = ""
        if self.target is not None:
            status = (
                f"  target {self.target:g}x {'met' if self.speedup >= self.target else 'MISSED'}"
            )
        return (
            f"{self.label:<48} {self.binwright_seconds * 1e3:>9.2f} ms  {self.peer:<22}"
            f"{self.peer_seconds * 1e3:>10.2f} ms  {self.speedup:>7.2f}x{status}"
        )
