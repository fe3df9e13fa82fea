"""Checks of custom constraints and objectives, and of the properties that they declare."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Bools, Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_number
from binwright.core.bins import Bins, Grid
from binwright.core.constraints import (
    BinConstraint,
    Constraint,
    PairConstraint,
    SumConstraint,
    TripleConstraint,
)
from binwright.core.objectives import Objective
from binwright.core.totals import Totals
from binwright.testing.contracts import check_method, list_target_types

_LATTICE_STEPS = 16
_PERIOD_COUNT = 3
_TOLERANCE = 1e-9


def check_constraint(constraint: Constraint, examples: int = 50) -> None:
    """Assert that a constraint keeps its interface and, if it is set, the promise `is_minimum`.

    Each bin, pair or triple must get one result, whichever other bins are evaluated with it. With
    `is_minimum`, that result must depend only on the two class counts, and an allowed bin must stay
    allowed when either grows. The bins have a binary target.

    Parameters
    ----------
    constraint : BinConstraint, PairConstraint, TripleConstraint or SumConstraint
        The constraint to check.
    examples : int, default 50
        Number of seeded class totals to try, from 10 to 10,000,000. Each gives about 1,000 bins.

    Raises
    ------
    AssertionError
        With the counts of a counterexample.

    Examples
    --------
    >>> class MinFiveEvents(BinConstraint):
    ...     is_minimum = True
    ...
    ...     def allows(self, bins):
    ...         return bins.events >= 5
    >>> check_constraint(MinFiveEvents())
    """
    for lattice in _generate_lattices(examples):
        table = lattice.table[1:]  # without the empty bin
        bins = lattice.make_bins(table)
        match constraint:
            case SumConstraint():
                _check_elementwise("cost", constraint.cost, "biuf", bins)
            case PairConstraint():
                bins = lattice.make_bins(lattice.rng.permutation(table))
                _check_elementwise("allows", constraint.allows, "b", bins[:-1], bins[1:])
            case TripleConstraint():
                bins = lattice.make_bins(lattice.rng.permutation(table))
                triples = bins[:-2], bins[1:-1], bins[2:]
                _check_elementwise("allows", constraint.allows, "b", *triples)
            case BinConstraint():
                allowed = _check_elementwise("allows", constraint.allows, "b", bins)
                if constraint.is_minimum:
                    lattice.check_counts_suffice("is_minimum", constraint.allows, table, allowed)
                    _check_monotonicity(lattice, allowed)
            case _:
                raise BinwrightError(
                    f"expected a bin, pair, triple or sum constraint instance, got {constraint!r}"
                )


def check_objective(objective: Objective, examples: int = 50) -> None:
    """Assert that an objective keeps its interface and, if it is set, the promise `convex`.

    Each bin must get one finite score, and an empty bin must score 0. With `convex`, the score must
    depend only on the two class counts, scale with them, and never rise when two bins merge.
    Finally, `check_method` compares the default method's claims under this objective with brute
    force, for each target type that the objective declares.

    Parameters
    ----------
    objective : Objective
        The objective to check.
    examples : int, default 50
        Number of seeded examples for each check.

    Raises
    ------
    AssertionError
        With the counts of a counterexample.

    Examples
    --------
    >>> from binwright.core.objectives import Hellinger
    >>> check_objective(Hellinger(), examples=3)
    """
    if not isinstance(objective, Objective):
        raise BinwrightError(f"expected an Objective instance, got {objective!r}")
    for lattice in _generate_lattices(examples) if "binary" in objective.targets else ():
        with np.errstate(all="ignore"):  # a score that is not finite is reported below
            bins = lattice.make_bins(lattice.table)
            scores = _check_elementwise("score", objective.score, "iuf", bins)
        assert scores[0] == 0, f"an empty bin must score 0, not {scores[0]:g}"
        if objective.convex:
            lattice.check_counts_suffice("convex", objective.score, lattice.table, scores)
            _check_convexity(lattice, objective)
    for target_type in list_target_types(objective.targets):
        check_method("dplc", examples, target_type=target_type, objective=objective)


@dataclass(frozen=True)
class _CountLattice:
    """Bins with every combination of some non-event and event counts, from 0 to the totals."""

    rng: Generator
    totals: Totals
    counts: Floats  # (non-event steps, event steps, 2)

    @property
    def table(self) -> Floats:
        return self.counts.reshape(-1, 2)

    def make_bins(self, table: Floats) -> Bins:
        """Return consecutive bins with these whole counts, at random values and periods."""
        shares = self.rng.dirichlet(np.ones(_PERIOD_COUNT), table.shape)
        period_counts = self.rng.multinomial(table.astype(np.int64), shares).swapaxes(1, 2)
        by_period = np.cumulative_sum(period_counts, axis=0, dtype=float, include_initial=True)
        cuts = np.sort(self.rng.normal(size=len(table) - 1)) * 10 ** self.rng.uniform(-1, 6)
        sums = tuple(by_period.sum(axis=1).T)
        return Grid(cuts, sums, self.totals, lambda: by_period).split()

    def check_counts_suffice(
        self, promise: str, function: Callable[[Bins], Any], table: Floats, expected: Any
    ) -> None:
        order = self.rng.permutation(len(table))
        is_equal = _is_close(function(self.make_bins(table[order])), expected[order])
        assert is_equal.all(), (
            f"{promise}=True requires a result that depends only on the class counts, but two bins "
            f"with {_describe_counts(table[order][is_equal.argmin()])} differ"
        )


def _generate_lattices(count: int) -> Iterator[_CountLattice]:
    check_number("examples", count, Integral, 1)
    rng = np.random.default_rng(0)
    for _ in range(count):
        class_totals = np.round(10 ** rng.uniform(1, 7, 2))
        axes = []
        for total in class_totals:
            uniform, log_uniform = rng.random((2, _LATTICE_STEPS))
            axes.append(np.unique(np.round([0, 1, total, *total * uniform, *total**log_uniform])))
        counts = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        yield _CountLattice(rng, Totals(*class_totals.tolist()), counts)


def _check_elementwise(
    name: str, function: Callable[..., Any], dtype_kinds: str, *arguments: Bins
) -> Any:
    """Return the results of `function`, after checking their type and their independence."""
    results, bins = np.asarray(function(*arguments)), arguments[0]
    assert results.shape == (len(bins),) and results.dtype.kind in dtype_kinds, (
        f"`{name}` must return one {'boolean' if dtype_kinds == 'b' else 'number'} for each of "
        f"{len(bins)} bins, but returned {results.dtype} with the shape {results.shape}"
    )
    is_finite = np.isfinite(results)
    assert is_finite.all(), (
        f"`{name}` is not finite for {_describe_counts(bins.class_counts[is_finite.argmin()])}"
    )
    for selection in slice(None, None, -1), slice(1, None, 3), slice(-1, None):
        subset_results = function(*(argument[selection] for argument in arguments))
        assert _is_close(subset_results, results[selection]).all(), (
            f"`{name}` must treat each bin separately, but its result depends on the other bins"
        )
    return results


def _check_monotonicity(lattice: _CountLattice, allowed: Bools) -> None:
    counts = lattice.counts
    is_allowed = np.append(False, allowed).reshape(counts.shape[:2])
    for step in np.eye(2, dtype=np.intp):
        is_broken = np.diff(is_allowed.astype(np.int8), axis=int(step.argmax())) < 0
        if is_broken.any():
            index = np.argwhere(is_broken)[0]
            raise AssertionError(
                "is_minimum=True requires that an allowed bin stays allowed as it grows, but "
                f"{_describe_counts(counts[*index])} is allowed and "
                f"{_describe_counts(counts[*index + step])} is not"
            )


def _check_convexity(lattice: _CountLattice, objective: Objective) -> None:
    """Check homogeneity and subadditivity, which together are equivalent to the promise."""

    def compute_scores(table: Floats) -> Floats:
        return objective.score(lattice.make_bins(table))

    # IV smooths pure bins and is not convex there, so only brute force covers them.
    first = np.ceil(lattice.counts[1:, 1:].reshape(-1, 2) / 2)
    second = lattice.rng.permutation(first)
    scores = compute_scores(first)
    is_homogeneous = _is_close(compute_scores(2 * first), 2 * scores)
    assert is_homogeneous.all(), (
        "convex=True requires that doubling both counts doubles the score, but it does not for "
        f"{_describe_counts(first[is_homogeneous.argmin()])}"
    )
    merged, separate = compute_scores(first + second), scores + compute_scores(second)
    is_subadditive = (merged <= separate) | _is_close(merged, separate)
    index = is_subadditive.argmin()
    assert is_subadditive.all(), (
        "convex=True requires that merging two bins never raises the score, but it does for "
        f"{_describe_counts(first[index])} and {_describe_counts(second[index])}"
    )


def _is_close(actual: Any, expected: Any) -> Bools:
    expected = np.asarray(expected, np.float64)
    absolute_tolerance = _TOLERANCE * 1e-3 * np.abs(expected).max()
    return np.isclose(np.asarray(actual, np.float64), expected, _TOLERANCE, absolute_tolerance)


def _describe_counts(counts: Floats) -> str:
    return f"(non_events={counts[0]:.0f}, events={counts[1]:.0f})"
