"""The table and the consistency check of a result's class counts by bin."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from binwright.base.arrays import Floats, convert_whole_counts
from binwright.base.errors import BinwrightError
from binwright.core.totals import Totals

type CountPair = tuple[float, float]  # non-events, events


class LabelledBins(Protocol):
    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def bin_kinds(self) -> tuple[str, ...]: ...


def build_woe_table(
    layout: LabelledBins, totals: Totals, counts: Sequence[CountPair], woe: Sequence[float]
) -> pd.DataFrame:
    non_events, events = np.transpose(counts)
    return pd.DataFrame(
        {
            "bin": layout.labels,
            **build_count_columns(non_events, events),
            "woe": woe,
            "iv": totals.compute_iv(non_events, events),
            "share": (non_events + events) / totals.count,
            "kind": layout.bin_kinds,
            "pure": (non_events == 0) != (events == 0),
        }
    )


def build_count_columns(non_events: Floats, events: Floats) -> dict[str, NDArray[Any]]:
    non_events, events = convert_whole_counts(np.array([non_events, events]))
    count = non_events + events
    return {
        "count": count,
        "events": events,
        "non_events": non_events,
        "event_rate": events / np.where(count > 0, count, np.nan),
    }


def check_class_totals(name: str, totals: Totals, counts: Sequence[CountPair]) -> None:
    """Raise unless `counts` are non-negative and add up to `totals`."""
    sums = [sum(column) for column in zip(*counts, strict=True)]
    expected = totals.non_events, totals.events
    if min(map(min, counts)) < 0 or not all(map(math.isclose, sums, expected, strict=True)):
        raise BinwrightError(f"the counts of {name!r} do not add up to its totals")
