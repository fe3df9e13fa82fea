"""`Binning2D`: the immutable result of a fit over two columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.serialization import JsonFormat
from binwright.base.validation import check_choice
from binwright.core.bins import BinStatistics
from binwright.core.layout import UNSEEN
from binwright.core.layout_2d import Layout2D
from binwright.core.objectives import OBJECTIVES, Objective
from binwright.core.totals import Totals
from binwright.inputs.alignment import check_row_order
from binwright.results.binning import OUTPUTS, Output
from binwright.results.class_counts import (
    CountPair,
    build_woe_table,
    check_class_totals,
)
from binwright.results.frame_text import format_frame
from binwright.results.psi import BinDistribution, PsiResult
from binwright.results.record import Status

BINNING_2D_FORMAT = JsonFormat("binning_2d", version=2)


@dataclass(frozen=True, repr=False)
class Binning2D:
    """Rectangular bins over two columns. Create one with `bw.fit_2d` or `Binning2D.from_json`.

    Attributes
    ----------
    layout : Layout2D
        The bins of each axis, and the bin index of each pair of them.
    woe : tuple of float
        The Weight of Evidence of each bin, in the order of `table`.
    method : str
        "dp" or "milp".
    status : {"optimal", "feasible"}
        Whether the regular bins are proved to be the best on the candidate cuts: among guillotine
        partitions for "dp", and among all rectangles for "milp".
    objective : str
        The name of the objective.
    value : float
        The value of the objective, summed over all bins.
    constraints, notes : tuple of str
        The constraints of the fit, and remarks on its result.
    details : mapping
        "candidates" holds the final candidate cuts of each axis. It is not saved.

    Examples
    --------
    >>> import binwright as bw
    >>> binning = bw.fit_2d([0, 0, 1, 1] * 50, list("abab") * 50, [0, 1, 1, 0] * 50)
    >>> binning.transform([1], ["a"], output="bin").tolist()
    ['x1: (0, inf) & x2: a']
    """

    layout: Layout2D
    totals: Totals
    counts: tuple[CountPair, ...]  # for each bin
    woe: tuple[float, ...]
    method: str
    status: Status
    objective: str
    value: float
    constraints: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def from_cells(
        cls,
        layout: Layout2D,
        totals: Totals,
        cell_counts: Floats,
        *,
        objective: Objective = OBJECTIVES["iv"],
        method: str = "manual",
        status: Status = "manual",
        **fields: Any,
    ) -> Self:
        """Build a result from `cell_counts`, of shape (first axis bins, second axis bins, 2)."""
        table = np.zeros((layout.bin_count, 2))
        np.add.at(table, np.array(layout.cell_bins), cell_counts)
        return cls(
            layout,
            totals,
            tuple((non_events, events) for non_events, events in table.tolist()),
            tuple(totals.compute_woe(table[:, 0], table[:, 1]).tolist()),
            method,
            status,
            objective.name,
            float(np.sum(objective.score(BinStatistics.from_table(table, totals)))),
            **fields,
        )

    @property
    def name(self) -> str:
        return self.layout.name

    @property
    def names(self) -> tuple[str, str]:
        return self.layout.names

    @property
    def n_bins(self) -> int:
        """The number of regular bins."""
        return self.layout.bin_kinds.count("regular")

    @property
    def unseen_woe(self) -> float:
        """The WoE of a pair with a level that `unseen_rule` sends to no bin."""
        rule = self.layout.first.layout.unseen_rule
        if rule == "worst":
            return max(self.woe[: self.n_bins])
        return 0.0 if isinstance(rule, str) else rule

    @cached_property
    def iv(self) -> float:
        return float(self.totals.compute_iv(*np.transpose(self.counts)).sum())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each bin: the regular ones, then those with a special or missing value."""
        return build_woe_table(self.layout, self.totals, self.counts, self.woe)

    def transform(self, x1: Any, x2: Any, output: Output = "woe") -> NDArray[Any]:
        """Map each pair of values to its bin.

        Parameters
        ----------
        x1, x2 : list, or NumPy, pandas, Polars or Arrow column
            The values, paired by position.
        output : {"woe", "bin", "index"}, default "woe"
            The bin's WoE, its label, or its index in `table`. An unseen level that does not
            go to the pool of rare levels gives `unseen_woe`, "unseen" or -1.

        Returns
        -------
        numpy.ndarray
            One element for each pair.
        """
        check_row_order(x1=x1, x2=x2)
        values, unseen = self._get_output_values(output)
        lookup = np.array([*values, unseen], object if output == "bin" else None)
        return lookup.take(self.layout.assign_bins(x1, x2))

    def to_sql(
        self, columns: Sequence[str] | None = None, dialect: str = "duckdb", output: Output = "woe"
    ) -> str:
        """Return `transform` as a SQL expression on two `columns`, which default to `names`."""
        from binwright.core.sql.expression_2d import build_sql_2d

        values, unseen = self._get_output_values(output)
        return build_sql_2d(
            self.layout, self.names if columns is None else columns, dialect, values, unseen
        )

    def psi(self, x1: Any, x2: Any, weights: Any = None) -> float:
        """Return the Population Stability Index of the pairs against the fitted counts."""
        check_row_order(x1=x1, x2=x2, weights=weights)
        bin_indices = self.layout.remove_unseen_rule().assign_bins(x1, x2)
        new = BinDistribution.from_bin_indices(self.name, bin_indices, len(self.woe), weights)
        return PsiResult(BinDistribution.from_training_counts(self.counts, self.totals), new).psi

    def plot(self, metric: Literal["event_rate", "woe"] = "event_rate", ax: Any = None) -> Any:
        """Draw a heat map of `metric` on `ax` or a new figure, and return matplotlib's figure."""
        from binwright.results.plot_2d import plot_heat_map

        return plot_heat_map(self.layout, self.table, metric, ax)

    def to_json(self) -> str:
        """Serialize the binning as JSON text."""
        return BINNING_2D_FORMAT.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load a binning from the text of `to_json`."""
        return BINNING_2D_FORMAT.load_model(cls, text)

    def __post_init__(self) -> None:
        bin_count = self.layout.bin_count
        if {len(self.counts), len(self.woe)} != {bin_count}:
            raise BinwrightError(f"the counts or WoE of {self.names} do not match {bin_count} bins")
        check_class_totals(self.layout.name, self.totals, self.counts)

    def __repr__(self) -> str:
        table = self.table[["bin", "count", "events", "event_rate", "woe", "iv"]]
        lines = format_frame(table[table["count"] > 0], index=True, max_colwidth=72)
        header = (
            f"Binning of {self.names[0]!r} and {self.names[1]!r} by {self.method}: "
            f"{self.n_bins} bins, IV {self.iv:.4f}, {self.status}"
        )
        return "\n".join([header, lines, *(f"Note: {note}" for note in self.notes)])

    def _get_output_values(self, output: Output) -> tuple[Sequence[Any], Any]:
        """Return the `output` of each bin, and that of a pair with an unseen level."""
        check_choice("output", output, OUTPUTS)
        if output == "index":
            return range(len(self.woe)), UNSEEN
        return (self.layout.labels, "unseen") if output == "bin" else (self.woe, self.unseen_woe)
