"""`oslp`: the best binning for each bin count, with the count chosen by cross-validation."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats
from binwright.base.validation import Bounds, check_fields
from binwright.core.problem import MAX_CANDIDATES, Problem
from binwright.core.registry import LOCAL_CONSTRAINTS, Capabilities, Proposal, register
from binwright.core.search.path_finder import BinPath, PathFinder
from binwright.core.totals import Totals
from binwright.core.trend import classify_shape
from binwright.formulations.dp.paths import compute_max_bin_count, select_best_shape


@register("oslp")
@dataclass(frozen=True)
class SupervisedPath:
    """The best binning for each number of bins, chosen by cross-validated log-likelihood.

    `Binning.details["path"]` has one record for each feasible number of bins.

    Parameters
    ----------
    penalty : float, default 0.1
        Amount subtracted for each bin from the held-out log-likelihood, summed over all rows.
    folds : int, default 5
        Number of cross-validation folds.
    quantiles : int, default 64
        Number of quantile cells under `candidates="auto"`. The candidates are plain quantiles,
        because candidates that depend on the target would leak held-out rows into training.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.formulations import SupervisedPath
    >>> x, y = [1] * 400 + [2] * 400, [0, 0, 0, 1] * 100 + [0, 1] * 200
    >>> binning = bw.fit(x, y, method=SupervisedPath(folds=4))
    >>> [(record["bins"], record["chosen"]) for record in binning.details["path"]]
    [(1, False), (2, True)]
    """

    penalty: Annotated[float, Bounds(0)] = 0.1
    folds: Annotated[int, Bounds(2, 100)] = 5
    quantiles: Annotated[int, Bounds(2, MAX_CANDIDATES)] = 64

    capabilities = Capabilities(
        kinds={"numerical"}, constraints=LOCAL_CONSTRAINTS, chooses_shape=True
    )

    def __post_init__(self) -> None:
        check_fields(self)

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        totals, candidates = problem.counts.totals, problem.candidate_cuts(self.quantiles)
        if not (paths := _find_best_by_bin_count(problem, candidates)):
            return Proposal()
        cell_counts = problem.counts.count_bins(candidates)
        log_likelihoods = dict.fromkeys(paths, 0.0)
        fold_counts = _split_into_folds(totals, cell_counts, self.folds, rng)
        for fold_index, test_counts in enumerate(fold_counts):
            train_counts = np.delete(fold_counts, fold_index, axis=0).sum(axis=0)
            fold_paths = _refit_on_fold(problem, candidates, cell_counts, train_counts)
            for bin_count in paths:
                # If this bin count is infeasible on the fold, use the next smaller feasible one.
                fold_bin_count = max(
                    (count for count in fold_paths if count <= bin_count), default=0
                )
                cuts = fold_paths[fold_bin_count].cuts if fold_bin_count else np.empty(0)
                edges = np.append(0, candidates.searchsorted(cuts) + 1)
                log_likelihoods[bin_count] += _compute_log_likelihood(
                    totals,
                    np.add.reduceat(train_counts.sum(axis=1), edges),
                    np.add.reduceat(test_counts.sum(axis=1), edges),
                )
        # No bin may cost more in `bin_penalty` than it adds to the objective.
        max_count = (
            max(paths, key=lambda count: paths[count].score) if problem.bin_penalty else max(paths)
        )
        best_bin_count = max(
            (count for count in paths if count <= max_count),
            key=lambda count: log_likelihoods[count] - self.penalty * count,
        )
        records = [
            {
                "bins": bin_count,
                "cuts": tuple(path.cuts.tolist()),
                "trend": classify_shape(problem.make_bins(path.cuts).rate.tolist()),
                "score": path.score,
                "cv_log_likelihood": log_likelihoods[bin_count],
                "chosen": bin_count == best_bin_count,
            }
            for bin_count, path in paths.items()
        ]
        return Proposal(paths[best_bin_count].cuts, details={"path": records})


def _find_best_by_bin_count(problem: Problem, candidates: Floats) -> dict[int, BinPath]:
    """Return the best binning for each feasible bin count."""
    finder = PathFinder.from_candidates(problem, candidates)
    max_bins = min(compute_max_bin_count(problem), len(candidates) + 1)
    return {
        bin_count: paths[select_best_shape(problem, paths)]
        for bin_count in range(problem.min_bins, max_bins + 1)
        if (paths := finder.find_paths_by_shape(problem.trend.shapes, bin_count, bin_count))
    }


def _split_into_folds(
    totals: Totals, cell_counts: Floats, fold_count: int, rng: Generator
) -> Floats:
    """Assign each cell's rows to random folds, treating a weighted cell as equal-weight rows."""
    unit_weights = totals.non_event_unit, totals.event_unit
    row_counts = np.maximum(np.rint(cell_counts / unit_weights), 1).astype(np.int64)
    fold_row_counts = rng.multinomial(row_counts, np.full(fold_count, 1 / fold_count))
    return np.moveaxis(fold_row_counts, -1, 0) * (cell_counts / row_counts)


def _refit_on_fold(
    problem: Problem, candidates: Floats, cell_counts: Floats, train_counts: Floats
) -> dict[int, BinPath]:
    """Solve on `train_counts`, scaled to the full class totals so that size limits carry over."""
    if not train_counts.any():
        return {}
    counts, train_totals = problem.counts, train_counts.sum(axis=(0, 1))
    scaled_counts = counts.replace_cells(
        np.append(candidates, counts.value_range[1]),
        train_counts * (cell_counts.sum(axis=(0, 1)) / np.where(train_totals > 0, train_totals, 1)),
        cell_minima=None,
    )
    fold_problem = replace(problem, counts=scaled_counts)
    return _find_best_by_bin_count(fold_problem, scaled_counts.snap_cuts(candidates))


def _compute_log_likelihood(totals: Totals, train_counts: Floats, test_counts: Floats) -> float:
    """Return the log-likelihood of `test_counts` at the rates of `train_counts`, both (bins, 2).

    Each training bin is smoothed with one row at the overall event rate, so that a pure bin
    gives a finite result.
    """
    smoothed = train_counts + totals.row_weight * np.array([1 - totals.rate, totals.rate])
    probabilities = smoothed / smoothed.sum(axis=1, keepdims=True)
    return float((test_counts * np.log(probabilities)).sum() / totals.row_weight)
