"""A card as a function of discrete feature states, and the extremes of that function."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from binwright.base.arrays import Floats, Ints, Level
from binwright.core.layout import UNSEEN, Layout
from binwright.scoring.records import CardTerm, InteractionTerm, ScorecardTerm


class Factor(NamedTuple):
    """The points of a term, with one array axis for each feature index in the ascending `scope`."""

    scope: tuple[int, ...]
    points: Floats


@dataclass(frozen=True)
class StateSpace:
    """For each feature, the sets of values that no term of the card distinguishes.

    The states of a feature are the bins of its element of `layouts`, and then the unnamed levels.
    They are finer than its own bins if an interaction cuts the feature elsewhere.
    """

    layouts: tuple[Layout, ...]
    factors: tuple[Factor, ...]  # one for each term, in order

    @classmethod
    def from_terms(cls, terms: Sequence[CardTerm]) -> Self:
        features = [term for term in terms if isinstance(term, ScorecardTerm)]
        pairs = [term for term in terms if isinstance(term, InteractionTerm)]
        names = [term.name for term in features]
        sources = {term.name: [term.binning.layout] for term in features}
        for pair in pairs:
            for axis in pair.binning.layout.first, pair.binning.layout.second:
                sources[axis.name].append(axis.layout)
        layouts = {name: _intersect_layouts(sources[name]) for name in names}
        factors = [
            Factor(
                (index,), term.points_by_bin[map_states(layouts[term.name], term.binning.layout)]
            )
            for index, term in enumerate(features)
        ]
        for pair in pairs:
            layout = pair.binning.layout
            axis_bins = [
                map_states(layouts[axis.name], axis.layout)
                for axis in (layout.first, layout.second)
            ]
            cell_bins = np.pad(layout.cell_bins, (0, 1), constant_values=UNSEEN)
            points = pair.points_by_bin[cell_bins[np.ix_(*axis_bins)]]
            first, second = map(names.index, layout.names)
            scope = min(first, second), max(first, second)
            factors.append(Factor(scope, points if first < second else points.T))
        return cls(tuple(layouts.values()), tuple(factors))

    def compute_score_range(self) -> tuple[float, float]:
        """Return the lowest and the highest sum of points that any row can have."""
        negated = [Factor(scope, -points) for scope, points in self.factors]
        return -maximize_points(negated), maximize_points(self.factors)

    def select_states(self, states: Sequence[Ints]) -> list[Factor]:
        """Return the factors over the listed states of each feature."""
        return [
            Factor(scope, points[np.ix_(*(states[index] for index in scope))])
            for scope, points in self.factors
        ]


def maximize_points(factors: Sequence[Factor]) -> float:
    """Return the maximum of the sum of `factors`, by variable elimination."""
    paired = {index for scope, _ in factors if len(scope) > 1 for index in scope}
    remaining = [
        Factor((), np.asarray(points.max())) if paired.isdisjoint(scope) else Factor(scope, points)
        for scope, points in factors
    ]
    sizes = {scope[0]: len(points) for scope, points in remaining if len(scope) == 1}

    def get_neighborhood(feature: int) -> list[int]:
        return sorted({index for scope, _ in remaining if feature in scope for index in scope})

    while sizes:
        feature = min(sizes, key=lambda index: len(get_neighborhood(index)))
        joint_scope = get_neighborhood(feature)
        total = np.zeros([sizes[index] for index in joint_scope])
        for scope, points in remaining:
            if feature in scope:
                total += points.reshape([sizes[i] if i in scope else 1 for i in joint_scope])
        remaining = [factor for factor in remaining if feature not in factor.scope]
        maxima = total.max(axis=joint_scope.index(feature))
        remaining.append(Factor(tuple(index for index in joint_scope if index != feature), maxima))
        del sizes[feature]
    return math.fsum(float(points) for _, points in remaining)


def map_states(states: Layout, layout: Layout) -> Ints:
    """Return the bin of `layout` for each bin of the finer `states`, and for an unnamed level."""
    if layout.kind == "numerical":
        regular = np.searchsorted(layout.cuts, [*states.cuts, np.inf]).tolist()
    else:
        regular = _lookup_bins(layout, [group[0] for group in states.groups])
    # Where no level can be unnamed, that state repeats the missing one.
    has_unnamed = layout.kind == "categorical" and layout.unseen_index is not None
    unnamed = layout.unseen_index if has_unnamed else layout.reserved_bin_indices[-1]
    return np.array([*regular, *layout.reserved_bin_indices, unnamed])


def _intersect_layouts(layouts: Sequence[Layout]) -> Layout:
    """Return the coarsest layout whose bins each lie within one bin of each of `layouts`."""
    levels = list(
        dict.fromkeys(level for layout in layouts for group in layout.groups for level in group)
    )
    groups: dict[tuple[int, ...], list[Level]] = {}
    if levels:
        for level, *bins in zip(
            levels, *(_lookup_bins(item, levels) for item in layouts), strict=True
        ):
            groups.setdefault(tuple(bins), []).append(level)
    return replace(
        layouts[0],
        cuts=tuple(sorted({cut for layout in layouts for cut in layout.cuts})),
        groups=tuple(map(tuple, groups.values())),
        joined=(None,) * len(layouts[0].joined),
        pool=None,
        unseen_rule="auto",
    )


def _lookup_bins(layout: Layout, levels: Sequence[Level]) -> list[int]:
    bin_indices = {level: index for index, group in enumerate(layout.groups) for level in group}
    unnamed = layout.pool_index if layout.unseen_index is None else layout.unseen_index
    return [bin_indices.get(level, unnamed) for level in levels]
