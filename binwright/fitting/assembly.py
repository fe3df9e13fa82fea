"""Combine the regular, special and missing bins into a result."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from binwright.base.arrays import Floats
from binwright.core.bins import BinStatistics
from binwright.core.counts import Counts
from binwright.core.problem import Problem
from binwright.core.totals import TargetModel
from binwright.fitting.cut_restrictions import restrict_cuts
from binwright.fitting.layout_fields import build_layout
from binwright.fitting.options import ReservedBinPolicy, ValidatedOptions
from binwright.inputs.labels import normalize_label
from binwright.results.binning import Binning
from binwright.results.continuous import ContinuousBinning
from binwright.results.multiclass import MulticlassBinning
from binwright.results.record import Status

# The result class of each target type, and its field for the fixed outputs of reserved values.
_RESULT_TYPES: dict[str, tuple[Any, str]] = {
    "binary": (Binning, "given_woe"),
    "continuous": (ContinuousBinning, "given_values"),
    "multiclass": (MulticlassBinning, "given_values"),
}


def assemble_binning(
    problem: Problem,
    cuts: Floats,
    options: ValidatedOptions,
    layout_fields: Mapping[str, Any],
    *,
    method: str,
    status: Status,
    absolute_gap: float | None = None,
    notes: tuple[str, ...] = (),
    details: Mapping[str, Any] | None = None,
) -> Any:
    """Build the result, of the target type's class, for `cuts` on the counts' axis.

    `layout_fields` holds the `cuts` or `groups` that users see. `absolute_gap` is the proved limit
    on what any other binning adds to the objective.
    """
    counts = problem.counts
    if "cuts" in layout_fields and (options.fixed_cuts or options.cut_step):
        cuts, layout_cuts, cut_notes = restrict_cuts(problem, cuts, options)
        layout_fields, notes = {"cuts": layout_cuts}, (*notes, *cut_notes)
    regular_counts = counts.count_bins(cuts)
    if "groups" in layout_fields:
        regular_counts = regular_counts[: len(layout_fields["groups"])]
    rules = _list_reserved_bin_rules(counts, options)
    joined = tuple(
        _find_nearest_bin(regular_counts.sum(axis=1), reserved.sum(axis=0), counts.totals)
        if rule == "nearest"
        else None
        for rule, reserved in zip(rules, counts.special_and_missing_counts, strict=True)
    )
    layout = build_layout(counts, layout_fields, options, joined)
    bin_counts: Floats = np.zeros((len(layout.bin_kinds), *regular_counts.shape[1:]))
    bin_counts[: len(regular_counts)] = regular_counts
    for bin_index, reserved in zip(
        layout.reserved_bin_indices, counts.special_and_missing_counts, strict=True
    ):
        bin_counts[bin_index] += reserved
    if counts.strata is not None:
        bin_counts = counts.strata.sum_by_period(bin_counts)
    if status != "manual" and any(bin_index is not None for bin_index in joined):
        # The proof covers the regular bins before special or missing rows were added to them.
        status, absolute_gap = "feasible", None
        notes += ("the limits hold for the regular rows, before missing or special rows joined",)
    if layout.pool and layout.unseen_rule != "auto":
        rule = f"unseen_rule={layout.unseen_rule!r}"
        notes += (f"pooled levels are not saved by name, so {rule} applies to them too",)
    given_values = tuple(rule if isinstance(rule, float) else None for rule in rules)
    result_type, given_field = _RESULT_TYPES[counts.totals.target_type]
    return result_type.from_counts(
        counts.name,
        layout,
        counts.totals,
        bin_counts,
        periods=counts.period_labels,
        objective=problem.objective,
        absolute_gap=absolute_gap,
        notes=(*counts.notes, *notes),
        method=method,
        status=status,
        constraints=() if status == "manual" else describe_restrictions(problem, options),
        details=details,
        **{given_field: given_values},
    )


def describe_restrictions(problem: Problem, options: ValidatedOptions) -> tuple[str, ...]:
    """Return the constraints of `problem`, and the other options that restrict its solution."""
    descriptions = list(problem.describe_constraints())
    if options.cut_step is not None and not problem.counts.has_levels:
        descriptions.append(f"cut_step={options.cut_step:.15g}")
    if options.bin_penalty:
        descriptions.append(f"bin_penalty={options.bin_penalty:g}")
    return tuple(descriptions)


def _list_reserved_bin_rules(counts: Counts, options: ValidatedOptions) -> list[ReservedBinPolicy]:
    """Return the rule of each special value, and then that of missing values."""
    special_rule = options.special_rule
    if not isinstance(special_rule, Mapping):
        return [*[special_rule] * len(counts.special), options.missing_rule]
    # `counts.special` holds each value in the column's own type, so "-9.0" may have become -9.
    rule_by_text = {str(value): rule for value, rule in special_rule.items()}
    rule_by_key = {normalize_label(value): rule for value, rule in special_rule.items()}
    special_rules = [
        rule_by_text.get(str(value), rule_by_key.get(normalize_label(value), "own"))
        for value in counts.special
    ]
    return [*special_rules, options.missing_rule]


def _find_nearest_bin(
    regular_sums: Floats, reserved_sums: Floats, totals: TargetModel
) -> int | None:
    """Return the regular bin with the nearest mean or rates, or None if either side is empty."""
    bins = BinStatistics.from_table(np.vstack([regular_sums, reserved_sums]), totals)
    nonempty = np.flatnonzero(bins.count)
    if len(nonempty) < 2 or not bins.count[-1]:
        return None
    bins = bins[nonempty]
    values = (
        np.array(bins.sums) / bins.count if totals.target_type == "multiclass" else bins.mean[None]
    )
    return int(nonempty[np.abs(values[:, :-1] - values[:, -1:]).sum(axis=0).argmin()])
