"""`PiecewiseBinning`: a continuous piecewise-linear function of one numerical column."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.serialization import JsonFormat
from binwright.base.validation import check_choice
from binwright.core.layout import UNSEEN, Layout
from binwright.inputs.levels import LevelColumn
from binwright.results.frame_text import format_frame

type PiecewiseOutput = Literal["log_odds", "woe", "event_rate", "mean", "bin", "index"]

PIECEWISE_FORMAT = JsonFormat("piecewise_binning", version=2)
# The numeric outputs of each target type; the first is the default.
_OUTPUTS = {"binary": ("log_odds", "woe", "event_rate"), "continuous": ("mean",)}


@dataclass(frozen=True, repr=False)
class PiecewiseBinning:
    """A function that is linear between its knots, and constant outside them.

    Create one with `bw.fit_piecewise` or `PiecewiseBinning.from_json`. Its values are log odds
    for a binary target, and means for a continuous one.

    Attributes
    ----------
    name : str
        The name of the column.
    knot_values : tuple of float
        The value of the function at each of `knots`.
    reserved_values : tuple of float
        The value for each special value, and then for missing values.
    baseline : float
        The log odds or mean of all rows.
    trend : str
        The shape that the function was constrained to.
    status : {"optimal", "feasible"}
        "optimal" if the knots were given, and "feasible" if a local search chose them.
    value : float
        The log-likelihood gain per row over `baseline`, or the share of variance explained.

    Examples
    --------
    >>> import binwright as bw
    >>> x, y = [0, 1, 2, 3, 4], [0, 0, 0, 2, 4]
    >>> binning = bw.fit_piecewise(x, y, target_type="continuous", knots=[2, 4])
    >>> binning.transform([2.5, 100]).round(6).tolist()
    [1.0, 4.0]
    """

    name: str
    layout: Layout  # its cuts are the knots
    target_type: Literal["binary", "continuous"]
    knot_values: tuple[float, ...]
    reserved_values: tuple[float, ...]
    baseline: float
    counts: tuple[float, ...]  # for each bin of `layout`
    observed_means: tuple[float | None, ...]  # None for an empty bin
    trend: str
    status: Literal["optimal", "feasible"]
    value: float

    @property
    def knots(self) -> tuple[float, ...]:
        return self.layout.cuts

    @property
    def n_bins(self) -> int:
        """The number of segments between the knots."""
        return len(self.knots) - 1

    @property
    def table(self) -> pd.DataFrame:
        """A row for the lower tail, each segment, the upper tail, special values and missing."""
        start_values, end_values, slopes = self._compute_lines()
        mean_name = "event_rate" if self.target_type == "binary" else "mean"
        return pd.DataFrame(
            {
                "bin": self.layout.labels,
                "count": self.counts,
                mean_name: np.array(self.observed_means, np.float64),
                "start_value": start_values,
                "end_value": end_values,
                "slope": slopes,
                "share": np.divide(self.counts, sum(self.counts)),
                "kind": self.layout.bin_kinds,
            }
        )

    def transform(self, x: Any, output: PiecewiseOutput | None = None) -> Any:
        """Evaluate the function.

        Parameters
        ----------
        x : list, or NumPy, pandas, Polars or Arrow column
            The values.
        output : str, optional
            For a binary target, "log_odds" (default), "woe" (the log odds minus `baseline`) or
            "event_rate". For a continuous target, "mean". For either, "bin" or "index" gives the
            label or the index of the value's row in `table`.

        Returns
        -------
        numpy.ndarray
            One element for each value.
        """
        self._check_output(output)
        numbers = self.layout.read_column(x, self.name)
        assert not isinstance(numbers, LevelColumn)
        bin_indices = self.layout.assign_bins(numbers, self.name)
        if output == "index":
            return bin_indices.astype(np.int64)
        if output == "bin":
            return np.array(self.layout.labels, object).take(bin_indices)
        values = np.interp(numbers, self.knots, self.knot_values)
        is_reserved = bin_indices >= self.layout.regular_bin_count
        values[is_reserved] = self._compute_lines()[0][bin_indices[is_reserved]]
        if output == "event_rate":
            return np.exp(-np.logaddexp(0, -values))
        return values - self.baseline if output == "woe" else values

    def to_sql(
        self,
        column: str | None = None,
        dialect: str = "duckdb",
        output: PiecewiseOutput | None = None,
    ) -> str:
        """Return `transform` as a SQL expression on `column`, which defaults to `name`."""
        from binwright.core.sql.interpolation import build_interpolation_sql
        from binwright.core.sql.text import build_binning_sql

        self._check_output(output)
        column = self.name if column is None else column
        if output == "index":
            return build_binning_sql(self, column, dialect, range(len(self.counts)), UNSEEN)
        if output == "bin":
            return build_binning_sql(self, column, dialect, self.layout.labels, "unseen")
        start_values, _, slopes = self._compute_lines()
        if output == "woe":
            start_values = start_values - self.baseline
        lines = start_values.tolist(), slopes.tolist()
        is_rate = output == "event_rate"
        return build_interpolation_sql(self, column, dialect, *lines, apply_sigmoid=is_rate)

    def plot(self, ax: Any = None) -> Any:
        """Draw the function on `ax` or a new figure, and return matplotlib's figure."""
        from binwright.results.plot_piecewise import plot_piecewise_table

        value_label = "Log odds" if self.target_type == "binary" else "Mean"
        return plot_piecewise_table(self.table, self.knots, self.name, value_label, ax)

    def to_json(self) -> str:
        """Serialize the function as JSON text."""
        return PIECEWISE_FORMAT.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Load a function from the text of `to_json`."""
        return PIECEWISE_FORMAT.load_model(cls, text)

    def __post_init__(self) -> None:
        bin_count = len(self.knots) + 1 + len(self.reserved_values)
        sizes = {len(self.counts), len(self.observed_means), len(self.layout.bin_kinds)}
        if sizes != {bin_count} or not 0 < len(self.knots) == len(self.knot_values):
            raise BinwrightError(
                f"the values or counts of {self.name!r} do not match its {len(self.knots)} knots"
            )

    def __repr__(self) -> str:
        lines = format_frame(self.table.drop(columns=["share", "kind"]))
        return (
            f"Piecewise-linear {_OUTPUTS[self.target_type][0].replace('_', ' ')} of {self.name!r}: "
            f"{self.n_bins} segments, trend {self.trend}, value {self.value:.4f}, {self.status}\n"
            f"{lines}"
        )

    def _check_output(self, output: str | None) -> None:
        if output is not None:
            check_choice("output", output, (*_OUTPUTS[self.target_type], "bin", "index"))

    def _compute_lines(self) -> tuple[Floats, Floats, Floats]:
        """Return the value at the start and at the end of each bin, and the slope."""
        values = self.knot_values
        slopes = np.zeros(len(self.counts))
        slopes[1 : len(values)] = np.diff(values) / np.diff(self.knots)
        return (
            np.array([values[0], *values, *self.reserved_values]),
            np.array([*values, values[-1], *self.reserved_values]),
            slopes,
        )
