"""`MulticlassBinning`: the immutable result of a fit against a target with several classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from binwright.base.arrays import Floats, Level, convert_whole_counts, make_read_only
from binwright.base.errors import BinwrightError
from binwright.base.serialization import JsonFormat
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.layout import UNSEEN
from binwright.core.targets.multiclass import MulticlassTotals, MutualInformation
from binwright.results.recount import TargetOptions
from binwright.results.target_binning import TargetBinning


@dataclass(frozen=True, repr=False, kw_only=True)
class MulticlassBinning(TargetBinning):
    """The bins of one column against a multiclass target, from `bw.fit`.

    It has the attributes and methods of `Binning` that do not depend on two classes. `table` has
    the count and the rate of each class, and `transform` gives a column of rates for each class.

    Attributes
    ----------
    value : float
        By default, the mutual information of the bin and the class, in nats.

    Examples
    --------
    >>> import binwright as bw
    >>> binning = bw.fit([1, 2, 3, 4], ["a", "b", "c", "c"], target_type="multiclass", max_bins=2)
    >>> binning.classes, binning.transform([0, 9]).tolist()
    (('a', 'b', 'c'), [[0.5, 0.5, 0.0], [0.0, 0.0, 1.0]])
    """

    totals: MulticlassTotals

    value_output = "rate"
    default_objective = MutualInformation()
    _json_format = JsonFormat("multiclass_binning", version=2)

    @property
    def classes(self) -> tuple[Level, ...]:
        """The sorted class labels."""
        return self.totals.classes

    @cached_property
    def rates(self) -> Floats:
        """The (bins, classes) output of each bin. An empty bin gives the overall rates."""
        table = np.array(self.counts)
        table[~table.any(axis=1)] = self.totals.class_weights
        return make_read_only(table / table.sum(axis=1, keepdims=True))

    @property
    def trend(self) -> str:
        """The shape of the rate of the class `event`; "none" if the fit named no class."""
        return super().trend if self.totals.has_event else "none"

    def make_column_names(self, prefix: str) -> list[str]:
        """Return a name for each column of rates: `prefix`, an underscore and the class label."""
        return [f"{prefix}_{label}" for label in self.classes]

    def to_sql(
        self, column: str | None = None, dialect: str = "duckdb", output: str | None = None
    ) -> str:
        """Return `transform` as SQL. The rates are a select list, with a column for each class."""
        if output not in {None, self.value_output}:
            return super().to_sql(column, dialect, output)
        from binwright.core.sql.dialects import get_dialect
        from binwright.core.sql.literals import build_column_reference
        from binwright.core.sql.text import build_binning_sql, render_sql

        column, sql_dialect = self.name if column is None else column, get_dialect(dialect)
        rates, unseen_rates = self._get_bin_values()
        return ",\n".join(
            f"{build_binning_sql(self, column, dialect, values, unseen)} AS "
            f"{render_sql(build_column_reference(alias, sql_dialect), sql_dialect)}"
            for alias, values, unseen in zip(
                self.make_column_names(column), rates.T.tolist(), unseen_rates.tolist(), strict=True
            )
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw each bin's class rates on `ax` or a new figure, and return matplotlib's figure."""
        from binwright.results.plot_targets import plot_class_rates

        title = f"{self.objective.replace('_', ' ')} {self.value:.4f}"
        return plot_class_rates(self.table, self.rates, self.classes, self.name, title, ax)

    def __post_init__(self) -> None:
        super().__post_init__()
        rules = (
            self.layout.unseen_rule,
            *(value for value in self.given_values if value is not None),
        )
        if invalid := [rule for rule in rules if rule not in {"auto", "neutral", "error"}]:
            raise BinwrightError(
                f"{invalid[0]!r} is not a valid `missing_rule`, `special_rule` or `unseen_rule` "
                "for a multiclass target, whose output is a rate for each class"
            )

    def _get_bin_values(self) -> tuple[Floats, Floats]:
        if (index := self.layout.unseen_index) not in {None, UNSEEN}:
            return self.rates, self.rates[index]
        return self.rates, np.divide(self.totals.class_weights, self.totals.count)

    def _is_valid_shape(self, bin_count: int, channel_count: int) -> bool:
        totals = self.totals
        lengths = map(len, (totals.classes, totals.class_weights, totals.observation_weights))
        return set(lengths) == {channel_count} and 0 <= totals.event_index < channel_count

    def _build_columns(self, bins: BinStatistics) -> dict[str, Any]:
        class_counts = convert_whole_counts(bins.table).T
        rates = class_counts / np.where(bins.count > 0, bins.count, np.nan)
        return {
            "count": class_counts.sum(axis=0),
            **dict(zip(self.make_column_names("count"), class_counts, strict=True)),
            **dict(zip(self.make_column_names("rate"), rates, strict=True)),
        }

    def _count_rows(self, x: Any, y: Any, options: TargetOptions) -> Counts[Any]:
        if self.totals.has_event and options.get("event") is None:
            options = options | {"event": self.classes[self.totals.event_index]}
        return super()._count_rows(x, y, options)
