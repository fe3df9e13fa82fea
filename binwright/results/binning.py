"""`Binning`: the immutable result of a fit against a two-class target."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats, Level, make_read_only
from binwright.core.layout import Layout
from binwright.core.objectives import OBJECTIVES
from binwright.core.totals import Totals
from binwright.core.trend import classify_shape
from binwright.results.base import BaseBinning, resolve_reserved_values
from binwright.results.binning_format import BINNING_FORMAT
from binwright.results.class_counts import (
    CountPair,
    build_count_columns,
    build_woe_table,
    check_class_totals,
)
from binwright.results.edit_records import Edit
from binwright.results.layout_edits import LayoutEdit
from binwright.results.record import CountedBins

type Output = Literal["woe", "bin", "index"]

OUTPUTS = ("woe", "bin", "index")


@dataclass(frozen=True, repr=False, kw_only=True)
class _WoeBins(CountedBins):
    """A base class, so that `woe` directly follows `counts` in the saved JSON."""

    woe: tuple[float, ...]


@dataclass(frozen=True, repr=False, kw_only=True)
class Binning(BaseBinning, _WoeBins):
    """The bins of one column. Create one with `bw.fit` or `Binning.from_json`.

    Attributes
    ----------
    name : str
        The name of the column.
    woe : tuple of float
        The Weight of Evidence of each bin, in the order of `table`.
    method : str
        The method that found the bins, or "manual".
    status : {"optimal", "feasible", "relaxed", "manual"}
        Whether the bins are proved optimal, only meet the constraints, meet them with a lower
        `min_bins`, or were given by the user.
    objective : str
        The name of the objective.
    value : float
        The value of the objective, summed over all bins.
    bound : float or None
        A proved upper bound on `value` over all cuts or groupings.
    constraints, notes : tuple of str
        The constraints of the fit, and remarks on its result.
    details : mapping
        Diagnostics of the method, such as the trace of a search. They are not saved.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> binning = bw.fit(loans["age"], loans["outcome"], event="Default", cuts=[30, 50])
    >>> binning.transform([25, 60], output="bin").tolist()
    ['(-inf, 30]', '(50, inf)']
    >>> binning.merge(0, 1).cuts
    (50.0,)
    """

    totals: Totals
    counts: tuple[CountPair, ...]  # for each bin
    given_woe: tuple[float | None, ...] = ()  # for each special value and then missing
    edits: tuple[Edit, ...] = ()

    value_output = "woe"
    default_objective = OBJECTIVES["iv"]
    _json_format = BINNING_FORMAT

    @classmethod
    def from_counts(
        cls,
        name: str,
        layout: Layout,
        totals: Totals,
        bin_counts: Floats,
        *,
        given_woe: tuple[float | None, ...] = (),
        woe: Floats | None = None,
        notes: tuple[str, ...] = (),
        **arguments: Any,
    ) -> Self:
        """Build a result from `bin_counts`, of shape (bins, periods or 1, 2).

        `woe` replaces the WoE that the counts give. `given_woe` then overrides it for each special
        or missing bin whose values all have the same override.
        """
        table = bin_counts.sum(axis=1)
        woe = totals.compute_woe(table[:, 0], table[:, 1]) if woe is None else woe.copy()
        for index, override in resolve_reserved_values(layout, given_woe).items():
            woe[index] = override
        return super().from_counts(
            name,
            layout,
            totals,
            bin_counts,
            woe=tuple(woe.tolist()),
            given_woe=given_woe,
            notes=(*notes, *_describe_pure_bins(layout, table.tolist())),
            **arguments,
        )

    @property
    def unseen_woe(self) -> float:
        """The WoE of a level that `groups` do not list, according to `unseen_rule`."""
        return self.layout.resolve_unseen_value(self.woe)

    @cached_property
    def iv(self) -> float:
        return float(self.totals.compute_iv(*self._class_counts).sum())

    @property
    def trend(self) -> str:
        """The shape of the event rate over the non-empty regular bins."""
        regular = self.counts[: self.n_bins]
        return classify_shape(
            [
                events / (non_events + events)
                for non_events, events in regular
                if non_events + events
            ]
        )

    @property
    def table(self) -> pd.DataFrame:
        """A row for each bin: the regular ones in order, then special values, then missing."""
        return build_woe_table(self.layout, self.totals, self.counts, self.woe)

    @property
    def period_table(self) -> pd.DataFrame:
        """A row for each period and bin, with the WoE that the bin has within that period."""
        by_period = self._get_period_sums().swapaxes(1, 2)
        return self._build_period_table(
            {
                **build_count_columns(by_period[:, 0].ravel(), by_period[:, 1].ravel()),
                "woe": np.concatenate([self._compute_period_woe(*period) for period in by_period]),
            }
        )

    def plot(self, metric: Literal["event_rate", "woe"] = "event_rate", ax: Any = None) -> Any:
        """Draw the counts and `metric` on `ax` or a new figure, and return matplotlib's figure."""
        from binwright.results.plot import plot_bin_table

        return plot_bin_table(self.table, self.kind, self.name, metric, ax)

    @property
    def iv_given_up(self) -> float:
        """The IV that all edits together lost; negative if they gained."""
        return math.fsum(edit.iv_given_up for edit in self.edits)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_class_totals(self.name, self.totals, self.counts)

    def __repr__(self) -> str:
        table = self.table[["bin", "count", "events", "event_rate", "woe", "iv"]]
        return self._format_summary(table, f"IV {self.iv:.4f}")

    def _get_bin_values(self) -> tuple[tuple[float, ...], float]:
        return self.woe, self.unseen_woe

    @property
    def _class_counts(self) -> Floats:
        return make_read_only(np.transpose(self.counts))

    def _apply_edit(self, edit: LayoutEdit, bin_counts: Floats, periods: tuple[Level, ...]) -> Self:
        new_iv = float(self.totals.compute_iv(*bin_counts.sum(axis=1).T).sum())
        recorded = replace(self, edits=(*self.edits, Edit(edit.description, self.iv - new_iv)))
        return recorded._rebuild_bins(edit.layout, self.totals, bin_counts, periods)

    def _get_manual_fields(self) -> dict[str, Any]:
        return {"edits": self.edits, "given_woe": self.given_woe}

    def _is_valid_shape(self, bin_count: int, channel_count: int) -> bool:
        return (bin_count, channel_count) == (len(self.woe), 2)

    def _compute_period_woe(self, non_events: Floats, events: Floats) -> Floats:
        totals = Totals(float(non_events.sum()), float(events.sum()), self.totals.row_weight)
        if not (totals.non_events and totals.events):
            return np.full(len(events), np.nan)
        return totals.compute_woe(non_events, events)


def _describe_pure_bins(layout: Layout, counts: list[CountPair]) -> list[str]:
    return [
        f"bin {layout.labels[index]} is pure, with no {'non-events' if events else 'events'}: "
        "a real segment, or a leak"
        for index, (non_events, events) in enumerate(counts[: layout.regular_bin_count])
        if (non_events == 0) != (events == 0)
    ]
