"""The behaviour that the one-column results of all target types share."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from binwright.base.arrays import DeclaredKind, Floats, Level, take_values
from binwright.base.errors import (
    BinwrightError,
    emit_warning,
    format_values,
)
from binwright.base.validation import check_choice
from binwright.core.counts import Counts
from binwright.core.layout import UNSEEN, Layout
from binwright.core.objectives import OBJECTIVES
from binwright.core.totals import TargetModel
from binwright.inputs.alignment import check_row_order
from binwright.results.frame_text import format_frame
from binwright.results.layout_edits import LayoutEdit, LayoutEditor
from binwright.results.psi import BinDistribution, PsiResult
from binwright.results.record import BinningRecord
from binwright.results.recount import (
    TargetOptions,
    check_training_counts,
    count_bins,
    count_rows,
    find_unnamed_levels,
    find_unseen_levels,
    recount_pool,
)


class BaseBinning(BinningRecord):
    """Transform, SQL, PSI and edits. A subclass defines the output of a bin, and its table."""

    value_output: ClassVar[str]  # the name of the default `output`

    @property
    @abstractmethod
    def trend(self) -> str: ...

    @property
    def bin_weights(self) -> Floats:
        """The weighted row count of each bin, in the order of `table`."""
        return self.totals.compute_count(tuple(np.transpose(self.counts)))

    @property
    def distribution(self) -> BinDistribution:
        """The training rows' counts by bin, which the PSI compares new rows with."""
        return BinDistribution.from_training_counts(self.counts, self.totals)

    def transform(self, x: Any, output: str | None = None) -> NDArray[Any]:
        """Map each value to its bin.

        Parameters
        ----------
        x : list, or NumPy, pandas, Polars or Arrow column
            The values.
        output : str, optional
            By default the bin's value: "woe" for a binary target, "mean" for a continuous one and
            "rate" for a multiclass one. "bin" gives its label, and "index" its index in `table`.
            An unseen level that does not go to the pool of rare levels gives the value that
            `unseen_rule` sets, "unseen" or -1.

        Returns
        -------
        numpy.ndarray
            One element for each value; for "rate", one row with a column for each class.
        """
        table = self._get_output_table(output)
        bin_indices = self.layout.assign_bins(x, self.name)
        if output == "index":
            return bin_indices.astype(np.int64)
        if output == "bin" or table.ndim > 1:
            return table.take(bin_indices, axis=0)
        return take_values(table, bin_indices)

    def to_sql(
        self, column: str | None = None, dialect: str = "duckdb", output: str | None = None
    ) -> str:
        """Return `transform` as a SQL expression on `column`, which defaults to `name`."""
        from binwright.core.sql.text import build_binning_sql

        values, unseen = self._get_output_values(output)
        return build_binning_sql(
            self, self.name if column is None else column, dialect, values, unseen
        )

    @property
    def kind(self) -> DeclaredKind:
        return "ordinal" if self.layout.ordered else self.layout.kind

    @property
    def cuts(self) -> tuple[float, ...]:
        return self.layout.cuts

    @property
    def groups(self) -> tuple[tuple[Level, ...], ...]:
        return self.layout.groups

    @property
    def n_bins(self) -> int:
        """The number of regular bins."""
        return self.layout.regular_bin_count

    @property
    def gap(self) -> float | None:
        """The proved limit on another binning's gain, as a share of `value`; None if unproved."""
        if self.bound is None or self.bound == self.value:
            return None if self.bound is None else 0.0
        return (self.bound - self.value) / abs(self.value) if self.value else math.inf

    def compare_distribution(self, x: Any, weights: Any = None) -> PsiResult:
        check_row_order(x=x, weights=weights)
        bin_indices = self.layout.remove_unseen_rule().assign_bins(x, self.name)
        new = BinDistribution.from_bin_indices(self.name, bin_indices, len(self.counts), weights)
        return PsiResult(self.distribution, new)

    def psi(self, x: Any, weights: Any = None) -> float:
        """Return the Population Stability Index of the values `x` against the fitted counts."""
        return self.compare_distribution(x, weights).psi

    def psi_table(self, x: Any, weights: Any = None) -> pd.DataFrame:
        """Return each bin's new count and share, its fitted share, and its term of the PSI."""
        columns = self.compare_distribution(x, weights).build_columns(self.layout.labels)
        table = pd.DataFrame(columns)
        return table if self.kind != "numerical" else table.iloc[:-1]

    def merge(self, first: int, second: int) -> Self:
        """Merge the bins with these indices in `table`, which may be special or missing bins."""
        edit, new_indices = self._editor.merge_bins(first, second)
        old_counts = np.array(self.period_counts or [[sums] for sums in self.counts])
        new_counts = np.zeros((len(edit.layout.bin_kinds), *old_counts.shape[1:]))
        np.add.at(new_counts, new_indices, old_counts)
        return self._apply_edit(edit, new_counts, self.periods)

    def split(self, at: Any, x: Any, y: Any, **options: Unpack[TargetOptions]) -> Self:
        """Add the cut `at`, or give the levels `at` a bin. `x` and `y` are the training data."""
        return self._recount_edit(lambda editor: editor.split_bin(at), x, y, options)

    def move_cut(
        self, cut: float, to: float, x: Any, y: Any, **options: Unpack[TargetOptions]
    ) -> Self:
        """Move `cut` to a value between its neighbours. `x` and `y` are the training data."""
        return self._recount_edit(lambda editor: editor.move_cut(cut, to), x, y, options)

    def move_level(
        self, level: Any, to: int, x: Any, y: Any, **options: Unpack[TargetOptions]
    ) -> Self:
        """Move one or more levels to the bin with index `to`. `x` and `y` are the training data."""
        return self._recount_edit(lambda editor: editor.move_levels(level, to), x, y, options)

    def refit(self, x: Any, y: Any, **options: Unpack[TargetOptions]) -> Self:
        """Return the same bins with the counts and outputs of the rows `x` and `y`."""
        return self.refit_counts(self._count_rows(x, y, options))

    def refit_counts(self, counts: Counts[Any]) -> Self:
        """Return the same bins with the counts and outputs of an aggregated column."""
        original, layout, notes = replace(self, name=counts.name), self.layout, counts.notes
        if unseen_levels := find_unseen_levels(layout, counts):
            # This bin changes the output of the unseen levels least, whatever their outcomes.
            values, unseen = self._get_bin_values()
            differences = np.subtract(values[: self.n_bins or 1], unseen)
            index = int(np.abs(differences).reshape(len(differences), -1).sum(axis=1).argmin())
            layout = self._editor.add_levels(unseen_levels, index)
            note = f"new levels joined bin {index}, whose {self._value_label} was nearest to "
            note += f"{_format_numbers(unseen)}: "
            note += format_values(unseen_levels)
            emit_warning(f"column {counts.name!r}: {note}")
            notes += (note,)
        bin_counts = count_bins(layout, counts)
        refitted = original._rebuild_bins(layout, counts.totals, bin_counts, counts.periods, notes)
        is_unchanged = (layout, refitted.counts) == (self.layout, self.counts) and (
            not counts.periods or refitted.period_counts == self.period_counts
        )
        is_unchanged &= counts.totals.channel_definition == self.totals.channel_definition
        # On their own training rows, the bins keep their status and bound.
        return original if is_unchanged else replace(refitted, layout=recount_pool(layout, counts))

    @property
    def _editor(self) -> LayoutEditor:
        return LayoutEditor(self.name, self.layout)

    def _recount_edit(
        self,
        make_edit: Callable[[LayoutEditor], LayoutEdit],
        x: Any,
        y: Any,
        options: TargetOptions,
    ) -> Self:
        """Apply an edit that needs the training rows, since it changes what a bin contains."""
        counts = self._count_rows(x, y, options)
        check_training_counts(self.layout, np.array(self.counts), self.totals, counts)
        pooled_levels = find_unnamed_levels(self.layout, counts)
        edit = make_edit(LayoutEditor(self.name, self.layout, pooled_levels))
        edit = replace(edit, layout=recount_pool(edit.layout, counts))
        return self._apply_edit(edit, count_bins(edit.layout, counts), counts.periods)

    def describe_output(self, bin_index: int) -> str:
        """Return the default output of a bin as text; that of unseen levels for the index -1."""
        values, unseen = self._get_bin_values()
        return f"{self._value_label} {_format_numbers([*values, unseen][bin_index])}"

    @property
    def _value_label(self) -> str:
        return "WoE" if self.value_output == "woe" else self.value_output

    def _build_period_table(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """Return `columns`, which have a row for each period and bin, with both labels."""
        periods = [period for period in self.periods for _ in self.counts]
        labels = self.layout.labels * len(self.periods)
        return pd.DataFrame({"period": periods, "bin": labels, **columns})

    def _get_period_sums(self) -> Floats:
        """Return the sums, of shape (periods, bins, channels); raise if there are no periods."""
        if not self.periods:
            raise BinwrightError(f"column {self.name!r} was fitted without `period`")
        return np.swapaxes(self.period_counts, 0, 1)

    @abstractmethod
    def _get_bin_values(self) -> tuple[Any, Any]:
        """Return the default output of each bin, and that of an unseen level."""

    @abstractmethod
    def _apply_edit(self, edit: LayoutEdit, bin_counts: Floats, periods: tuple[Level, ...]) -> Self:
        """Return the manual binning that `edit` gives, with a record of the edit."""

    @abstractmethod
    def _get_manual_fields(self) -> dict[str, Any]:
        """Return `edits` and the fixed outputs of reserved values, which rebuilt bins keep."""

    def _rebuild_bins(
        self,
        layout: Layout,
        totals: TargetModel,
        bin_counts: Floats,
        periods: tuple[Level, ...],
        notes: tuple[str, ...] = (),
    ) -> Self:
        """Return a manual binning with these counts, and the same objective and edits."""
        objective = self.objective_instance or OBJECTIVES.get(self.objective)
        objective = objective or self.default_objective
        if objective.name != self.objective:
            note = f"the objective {self.objective!r} was not saved, so `value` is now that of "
            note += repr(objective.name)
            emit_warning(f"column {self.name!r}: {note}")
            notes += (note,)
        fields = self._get_manual_fields()
        binning = self.from_counts(
            self.name, layout, totals, bin_counts, objective=objective, periods=periods, **fields
        )
        return replace(binning, notes=(*notes, *binning.notes, *map(str, fields["edits"])))

    def _count_rows(self, x: Any, y: Any, options: TargetOptions) -> Counts[Any]:
        return count_rows(self.name, self.layout, x, y, self.totals.target_type, **options)

    def _check_output(self, output: str | None) -> None:
        if output is not None:
            check_choice("output", output, (self.value_output, "bin", "index"))

    def _get_output_table(self, output: str | None) -> NDArray[Any]:
        """Return `_get_output_values` as one array, in which the index -1 is an unseen level."""
        self._check_output(output)
        return self._label_table if output == "bin" else self._value_table

    @cached_property
    def _value_table(self) -> Floats:
        values, unseen = self._get_bin_values()
        return np.array([*values, unseen], np.float64)

    @cached_property
    def _label_table(self) -> NDArray[Any]:
        labels, unseen = self._get_output_values("bin")
        return np.array([*labels, unseen], object)

    def _get_output_values(self, output: str | None) -> tuple[Sequence[Any], Any]:
        """Return the `output` of each bin, and that of an unseen level."""
        self._check_output(output)
        if output == "index":
            return range(len(self.counts)), UNSEEN
        return (self.layout.labels, "unseen") if output == "bin" else self._get_bin_values()

    def _format_summary(self, table: pd.DataFrame, score_text: str) -> str:
        gap = "no bound" if self.gap is None else f"gap {self.gap:.2%}"
        if self.gap == math.inf:  # `value` is 0
            gap = f"bound {self.bound:.4f}"
        lines = format_frame(table, max_colwidth=48)
        header = (
            f"{type(self).__name__} of {self.name!r} by {self.method}: {self.n_bins} bins, "
            f"trend {self.trend}, {score_text}, {self.status}, {gap}"
        )
        return "\n".join([header, lines, *(f"Note: {note}" for note in self.notes)])


def resolve_reserved_values(layout: Layout, given: Sequence[float | None]) -> dict[int, float]:
    """Return the fixed output of each special or missing bin whose values all have the same one.

    `given` has an element for each special value and then for missing, or is empty.
    """
    overrides = list(zip(layout.reserved_bin_indices, given, strict=False))
    return {
        index: override
        for index, override in overrides
        if override is not None
        and index >= layout.regular_bin_count
        and {value for other, value in overrides if other == index} == {override}
    }


def _format_numbers(values: Any) -> str:
    return ", ".join(f"{value:g}" for value in np.ravel(values))
