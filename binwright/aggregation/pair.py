"""Aggregation of two columns: each row's cell on each axis, and class counts on any subgrid."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.base.arrays import Bools, Floats, Ints, Kind, compile_kernel, make_read_only
from binwright.core.counts import Counts, OrdinalCounts
from binwright.core.layout import Layout
from binwright.inputs.columns import Column
from binwright.inputs.levels import LevelColumn

# On each axis, the ascending cell indices at which ranges start, and then the cell count.
type EdgePair = tuple[Ints, Ints]


@dataclass(frozen=True)
class EncodedAxis:
    """A column as cell codes: the ranges between `cuts`, then each special value, then missing."""

    counts: Counts
    cuts: Floats  # on the axis of `counts`
    codes: Ints

    @classmethod
    def from_column(cls, column: Column, counts: Counts, cuts: Floats) -> Self:
        """Encode `column`, of which `counts` is the aggregate."""
        groups = counts.levels
        if isinstance(counts, OrdinalCounts):
            groups = tuple((level,) for level in counts.order)
        kind: Kind = "categorical" if groups else "numerical"
        joined = (None,) * (len(counts.special) + 1)
        layout = Layout(kind, groups=groups, special=counts.special, joined=joined)
        indices = layout.assign_bins(column, counts.name)
        if isinstance(column, LevelColumn):
            regular_codes = cuts.searchsorted(np.arange(len(groups)))
            reserved_codes = len(cuts) + 1 + np.arange(len(counts.special) + 1)
            # A level is unseen only if its rows have weight 0, so the last code can take it.
            return cls(counts, cuts, np.r_[regular_codes, reserved_codes].astype(np.int16)[indices])
        padded_cuts = np.full(2 ** len(cuts).bit_length(), np.inf)
        padded_cuts[: len(cuts)] = cuts
        _encode_numbers(column, padded_cuts, len(cuts), indices)
        return cls(counts, cuts, indices)

    def reorder_levels(self, order: Ints) -> EncodedAxis:
        """Return the axis with its cells, which must be those of `counts`, in this order."""
        counts = self.counts.regroup_cells(order[:, None].tolist())
        levels = tuple(self.counts.levels[index] for index in order)  # keeps `PooledLevels`
        lookup = np.arange(self.cell_count + self.reserved_count, dtype=np.int16)
        lookup[order] = np.arange(len(order))
        return EncodedAxis(replace(counts, levels=levels), self.cuts, lookup[self.codes])

    @property
    def cell_count(self) -> int:
        """The number of regular cells."""
        return len(self.cuts) + 1

    @property
    def reserved_count(self) -> int:
        return len(self.counts.special) + 1


@dataclass(frozen=True)
class PairCounts:
    """Two encoded columns and their target."""

    axes: tuple[EncodedAxis, EncodedAxis]
    target: TargetData

    def count_cells(self, edges: EdgePair) -> Floats:
        """Return the counts by class, first axis and second axis; reserved cells come last."""
        first, second = (
            _build_lookup(axis_edges, axis.reserved_count)
            for axis, axis_edges in zip(self.axes, edges, strict=True)
        )
        weights = np.empty(0) if self.target.weights is None else self.target.weights
        return _count_cells(
            (self.axes[0].codes, self.axes[1].codes),
            (first, second),
            make_read_only(self.target.is_event),
            make_read_only(weights),
        )


@compile_kernel
def _build_lookup(edges: Ints, reserved_count: int) -> Ints:
    """Return the index of the range that contains each cell; reserved cells follow the ranges."""
    lookup = np.empty(edges[-1] + reserved_count, np.int64)
    for index in range(len(edges) - 1):
        lookup[edges[index] : edges[index + 1]] = index
    for index in range(reserved_count):
        lookup[edges[-1] + index] = len(edges) - 1 + index
    return lookup


@compile_kernel
def _encode_numbers(x: Floats, padded_cuts: Floats, cut_count: int, codes: Ints) -> None:
    """Replace `codes`, which are 0 for regular rows and from 1 for reserved ones, by cell codes."""
    # Advance a block of branch-free binary searches together, so that their loads overlap.
    ranks = np.empty(256, np.uint64)
    for start in range(0, len(x), len(ranks)):
        values, block = x[start : start + len(ranks)], codes[start : start + len(ranks)]
        ranks[:] = 0
        step = np.uint64(len(padded_cuts) // 2)
        while step:
            probes = padded_cuts[step - np.uint64(1) :]
            for index in range(len(values)):
                ranks[index] += step * np.uint64(probes[ranks[index]] < values[index])
            step >>= np.uint64(1)
        for index in range(len(values)):
            block[index] = cut_count + block[index] if block[index] else np.int64(ranks[index])


@compile_kernel
def _count_cells(
    codes: tuple[Ints, Ints], lookups: tuple[Ints, Ints], is_event: Bools, weights: Floats
) -> Floats:
    table = np.zeros((2, lookups[0][-1] + 1, lookups[1][-1] + 1))
    for index in range(len(is_event)):
        row, column = lookups[0][np.uint16(codes[0][index])], lookups[1][np.uint16(codes[1][index])]
        weight = weights[index] if len(weights) else 1.0
        table[np.uint8(is_event[index]), np.uint64(row), np.uint64(column)] += weight
    return table
