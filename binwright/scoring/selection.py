"""Bin a table and apply the selection criteria, for both `screen` and scorecards."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from binwright.aggregation.reliability import MIN_RELIABILITY
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.base.validation import Bounds, check_fields
from binwright.core.notes import HiddenSegmentNote, MergedLevelsNote
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.problem_builder import build_problem
from binwright.fitting.table import bin_columns
from binwright.results.binning import Binning
from binwright.results.table import BinnedTable
from binwright.scoring.effective_sample_size import EffectiveSampleSize
from binwright.scoring.flags import IDENTIFIER_REASON, is_identifier
from binwright.scoring.given_bins import restore_search_cells
from binwright.scoring.patterns import PatternSource
from binwright.scoring.permutation_test import PermutationTest
from binwright.scoring.shrinkage import shrink_for_regression
from binwright.scoring.training_rows import TargetSummary, TrainingRows


@dataclass(kw_only=True, eq=False, repr=False)
class SelectionCriteria:
    """The thresholds for selection. None disables a criterion; features in `keep` are exempt."""

    min_iv: Annotated[float | None, Bounds(0)] = 0.02
    alpha: Annotated[float | None, Bounds(1e-4, 1)] = 0.05
    max_correlation: Annotated[float | None, Bounds(0, 1)] = 0.9
    keep: Collection[str] | str | None = ()


@dataclass
class ScreeningResult:
    """The statistics of one feature. A statistic that was not computed is NaN."""

    reason: str | None = None  # the reason for rejection; None if the feature is selected
    is_identifier: bool = False
    missing_share: float = 0.0
    p_value: float = np.nan
    mean_permuted_iv: float = np.nan
    correlated_with: str | None = None
    correlation: float = np.nan
    optimism: float = 0.0  # see `shrink_for_regression`


@dataclass(frozen=True)
class FeatureSelection:
    table: BinnedTable
    results: dict[str, ScreeningResult]  # for each binned feature, in column order
    forced_names: frozenset[str]  # the features in `keep`
    target: TargetSummary
    sample_size: EffectiveSampleSize
    patterns: PatternSource  # of the features that meet the univariate criteria, with shrunk WoE


def select_features(
    rows: TrainingRows,
    criteria: SelectionCriteria,
    options_by_name: Mapping[str, ValidatedOptions],
    *,
    n_jobs: int | None = None,
    on_column: Callable[[str], None] | None = None,
    compute_all_statistics: bool = False,
    min_reliability: float = MIN_RELIABILITY,
) -> FeatureSelection:
    """Bin and screen each column in `options_by_name`.

    Unless `compute_all_statistics` is set, permutation statistics are computed only where the
    decision depends on them. `min_reliability` applies where `min_level_rows` is "auto".
    """
    check_fields(criteria)
    forced_names = resolve_forced_names(criteria.keep, options_by_name)
    results: dict[str, ScreeningResult] = {}
    shrunk_binnings: dict[str, Binning] = {}
    mean_iv_cache: dict[Hashable, float] = {}

    def screen_column(name: str) -> Binning:
        column_options = options_by_name[name]
        aggregation = column_options.aggregation
        if aggregation.min_reliability:
            aggregation = replace(aggregation, min_reliability=min_reliability)
        counts, register_bins = rows.count_column(name, aggregation)
        problem = build_problem(counts, column_options)
        binning = fit_counts(counts, column_options, problem=problem)
        search_counts = counts
        if column_options.groups is not None:
            search_counts = restore_search_cells(counts, binning.layout, min_reliability)
            problem = build_problem(search_counts, column_options)
        test = PermutationTest(problem, column_options.seed)
        result = results[name] = ScreeningResult(
            is_identifier=is_identifier(counts),
            missing_share=float(counts.special_and_missing_counts[-1].sum()) / counts.totals.count,
        )
        if compute_all_statistics:
            result.p_value = test.compute_p_value(binning, criteria.alpha or 0.05)
            result.mean_permuted_iv = test.compute_mean_iv(mean_iv_cache)
        column_criteria = None if name in forced_names else criteria
        result.reason = _find_rejection_reason(binning, result, test, column_criteria)
        if result.reason is None:
            register_bins(binning)
            shrunk_binnings[name], result.optimism = shrink_for_regression(
                search_counts, binning, column_options
            )
        else:
            hints = [note for note in binning.notes if isinstance(note, HiddenSegmentNote)]
            result.reason = "; ".join([result.reason, *hints])
        return binning

    table = bin_columns(screen_column, options_by_name, n_jobs, len(rows.target), on_column)
    candidates = {name: shrunk_binnings[name] for name in table.binnings if name in shrunk_binnings}
    patterns = rows.build_patterns(candidates)
    if criteria.max_correlation is not None:
        _reject_correlated_features(patterns, results, forced_names, criteria.max_correlation)
    ordered_results = {name: results[name] for name in table.binnings}
    return FeatureSelection(
        table, ordered_results, forced_names, rows.target, rows.sample_size, patterns
    )


def sort_by_priority(binnings: Mapping[str, Binning], forced_names: Collection[str]) -> list[str]:
    """Return the feature names with `forced_names` first, then by descending IV."""
    return sorted(
        binnings, key=lambda name: (name not in forced_names, -round(binnings[name].iv, 12))
    )


def resolve_forced_names(keep: Any, column_names: Collection[str]) -> frozenset[str]:
    keep = [keep] if isinstance(keep, str) else keep
    if not isinstance(keep, Collection | None):
        raise BinwrightError(f"keep must be a list of column names, not {keep!r}")
    names = frozenset(map(str, () if keep is None else keep))
    if unknown_names := names.difference(column_names):
        raise make_unknown_name_error("column to keep", min(unknown_names), column_names)
    return names


def _find_rejection_reason(
    binning: Binning,
    result: ScreeningResult,
    test: PermutationTest,
    criteria: SelectionCriteria | None,
) -> str | None:
    """Return the first univariate criterion that fails, setting `result.p_value` if needed."""
    if criteria and result.is_identifier:
        return IDENTIFIER_REASON
    if np.ptp(np.compress(np.any(binning.counts, axis=1), binning.woe)) < 1e-9:
        has_merged_levels = any(isinstance(note, MergedLevelsNote) for note in binning.notes)
        cause = ", because the rates of the levels are mostly noise" if has_merged_levels else ""
        return f"all rows have the same WoE{cause}"
    if criteria and criteria.min_iv is not None and binning.iv < criteria.min_iv:
        return f"IV {binning.iv:.4f} is below {criteria.min_iv:g}"
    if criteria and criteria.alpha is not None:
        if np.isnan(result.p_value):
            result.p_value = test.compute_p_value(binning, criteria.alpha)
        if result.p_value > criteria.alpha:
            return f"IV {binning.iv:.4f} is not significant (p = {result.p_value:.3f})"
    return None


def _reject_correlated_features(
    patterns: PatternSource,
    results: Mapping[str, ScreeningResult],
    forced_names: Collection[str],
    max_correlation: float,
) -> None:
    """Update `results` for each feature whose WoE correlation exceeds `max_correlation`."""
    names = sort_by_priority(patterns.binnings, forced_names)
    correlations = patterns.get_correlations(names)
    np.fill_diagonal(correlations, 0)
    is_selected = np.zeros(len(names), bool)
    for index, name in enumerate(names):
        magnitudes, result = np.abs(correlations[index]), results[name]
        has_conflict = (magnitudes[is_selected] > max_correlation).any()
        is_selected[index] = name in forced_names or not has_conflict
        # A rejected feature is paired with a selected one; a selected feature with any other.
        pair_index = int((magnitudes if is_selected[index] else magnitudes * is_selected).argmax())
        if magnitudes[pair_index] > max_correlation:
            result.correlated_with = names[pair_index]
            result.correlation = correlations[index, pair_index]
        if not is_selected[index]:
            result.reason = (
                f"WoE has correlation {result.correlation:.2f} with {names[pair_index]!r}"
            )
