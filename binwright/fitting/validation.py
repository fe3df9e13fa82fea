"""Validate the options of a fit, and resolve their names to objects."""

import math
from collections.abc import Collection, Mapping, Set
from numbers import Integral, Real
from typing import Any

from binwright.base.arrays import Kind, Level
from binwright.base.errors import BinwrightError, format_values, make_unknown_name_error
from binwright.base.validation import check_choice, check_number, check_values
from binwright.core.constraints import (
    BinConstraint,
    Constraint,
    PairConstraint,
    SumConstraint,
    TripleConstraint,
)
from binwright.core.layout import Layout
from binwright.core.objectives import OBJECTIVES, Objective
from binwright.core.problem import MAX_CANDIDATES, Candidates
from binwright.core.registry import resolve_method
from binwright.core.targets.continuous import ExplainedVariance
from binwright.core.targets.multiclass import MutualInformation
from binwright.fitting.min_share import DEFAULT_MIN_SHARE
from binwright.fitting.options import OPTION_NAMES, Options, ReservedBinPolicy, ValidatedOptions
from binwright.inputs.parsing import parse_items, parse_level_list, parse_number_list
from binwright.results.base import BaseBinning

# The first objective for each target type is its default.
_ALL_OBJECTIVES = (*OBJECTIVES.values(), ExplainedVariance(), MutualInformation())
_UNSEEN_RULES = ("auto", "neutral", "worst", "error")


def validate_options(
    arguments: Mapping[str, Any], target_types: Collection[str] = ("binary",)
) -> ValidatedOptions:
    """Check the keyword arguments of a fit that supports `target_types`, and fill in defaults."""
    for name, value in arguments.items():
        if name not in OPTION_NAMES:
            raise make_unknown_name_error("option", name, OPTION_NAMES)
        if name != "special_rule" and isinstance(value, Mapping):
            raise BinwrightError(
                f"{name} cannot be a mapping; to set it for one column of a table, pass "
                f"overrides={{column: {{{name!r}: value}}}}"
            )
    options = Options(**arguments)
    missing_rule = _parse_rule("missing_rule", options.missing_rule)
    unseen_rule = _parse_rule("unseen_rule", options.unseen_rule, _UNSEEN_RULES)
    check_values(Options, arguments)
    _check_target_type(options, target_types)
    _check_limits_are_consistent(options)
    special = tuple(dict.fromkeys(parse_level_list("special", options.special)))
    values = vars(options) | _parse_order(options) | _parse_manual_bins(options)
    values |= {
        "method": resolve_method(options.method),
        "candidates": _parse_candidates(options.candidates),
        "special": special,
        "special_rule": _parse_special_rule(options.special_rule, special),
        "missing_rule": missing_rule,
        "unseen_rule": unseen_rule,
        "objective": _resolve_objective(options.objective, options.target_type),
        "constraints": _parse_constraints(options.constraints),
    }
    if options.bins is not None:
        values |= _derive_layout_options(options.bins, values)
    if values["groups"] is not None:  # given bins are counted by level, in any order
        values["is_ordinal"] = False
    return ValidatedOptions(**values | _parse_cut_restrictions(values))


def _parse_cut_restrictions(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return `fixed_cuts` and `cut_step`, which do not apply to manual bins."""
    numbers = parse_number_list("fixed_cuts", values["fixed_cuts"], MAX_CANDIDATES)
    fixed_cuts, step = tuple(sorted(set(numbers))), values["cut_step"]
    if values["cuts"] is not None or values["groups"] is not None:
        return {"fixed_cuts": (), "cut_step": None}
    if len(fixed_cuts) >= values["max_bins"]:
        raise BinwrightError(
            f"contradictory limits: {len(fixed_cuts)} fixed_cuts make {len(fixed_cuts) + 1} bins, "
            f"but max_bins={values['max_bins']}; change one of the two"
        )
    if step is not None and isinstance(values["candidates"], tuple):
        raise BinwrightError(
            f"cut_step={step!r} and a list of `candidates` both define the possible cuts; "
            "pass only one of them"
        )
    return {"fixed_cuts": fixed_cuts, "cut_step": None if step is None else float(str(step))}


def _check_target_type(options: Options, supported_types: Collection[str]) -> None:
    target_type = options.target_type
    if target_type not in supported_types:
        estimator = "WoEBinner" if target_type == "binary" else "TargetBinner"
        raise BinwrightError(
            f"only a {' or '.join(supported_types)} target is supported here, got "
            f"target_type={target_type!r}; use `bw.fit` or `bw.{estimator}` for that target"
        )
    if target_type != "continuous":
        check_number("min_rate_gap", options.min_rate_gap, Real, 0, 1)


def _check_limits_are_consistent(options: Options) -> None:
    min_bins = options.min_bins
    min_share = DEFAULT_MIN_SHARE if options.min_share == "auto" else options.min_share
    if min_bins > options.max_bins:
        conflict = f"min_bins={min_bins} is above max_bins={options.max_bins}"
    elif options.max_share is not None and min_share > options.max_share:
        conflict = f"min_share={min_share} is above max_share={options.max_share}"
    elif min_bins * min_share > 1 + 1e-9:
        conflict = f"min_bins={min_bins} bins of min_share={min_share} need over 100% of the rows"
    else:
        return
    raise BinwrightError(f"contradictory limits: {conflict}; change one of the two")


def _parse_order(options: Options) -> dict[str, Any]:
    """Return `is_ordinal` and the parsed `order`, with the `kind` that the column is read as."""
    if options.order is None and options.kind != "ordinal":
        return {"is_ordinal": None if options.kind is None else False}
    if options.kind not in {None, "ordinal"} or options.cuts is not None:
        raise BinwrightError(
            f"an ordinal column takes no `cuts`, and `order` needs kind='ordinal'; got "
            f"kind={options.kind!r}, order={options.order!r} and cuts={options.cuts!r}"
        )
    order = None if options.order is None else parse_level_list("order", options.order)
    if order is not None and (
        len(set(order)) < max(len(order), 2) or isinstance(options.order, Set)
    ):
        raise BinwrightError(
            f"order must be a list of two or more levels, each given once, not {options.order!r}"
        )
    return {"kind": "categorical", "is_ordinal": True, "order": order}


def _parse_manual_bins(options: Options) -> dict[str, Any]:
    """Return the parsed `cuts` or `groups`, with the `kind` that they imply."""
    if options.cuts is None and options.groups is None:
        return {}
    kind: Kind = "categorical" if options.cuts is None else "numerical"
    has_both = options.cuts is not None and options.groups is not None
    if has_both or options.kind not in {None, kind, "ordinal"}:
        raise BinwrightError(
            "`cuts` are for a numerical column and `groups` for a categorical one; pass only the "
            "one that matches `kind`"
        )
    if kind == "numerical":
        cuts = parse_number_list("cuts", options.cuts, MAX_CANDIDATES)
        return {"kind": kind, "cuts": Layout(kind, cuts=cuts).cuts}
    groups = tuple(parse_level_list("groups", group) for group in parse_items(options.groups))
    if not groups or not all(groups):
        raise BinwrightError(
            f"groups must be a list of lists, each with at least one level, not {options.groups!r}"
            "; to reuse bins that have pooled levels, pass the Binning as `bins`"
        )
    return {"kind": kind, "groups": Layout(kind, groups=groups).groups}


def _derive_layout_options(binning: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that read and count a column as the `bins` option requires."""
    if not isinstance(binning, BaseBinning):
        raise BinwrightError(
            f"bins must be a fitted Binning, not {binning!r}; see also max_bins and cuts"
        )
    if (fitted_type := binning.totals.target_type) != values["target_type"]:
        raise BinwrightError(
            f"`bins` was fitted on a {fitted_type} target, but target_type is "
            f"{values['target_type']!r}; pass its `cuts` or `groups` instead"
        )
    layout = binning.layout
    partition = {"cuts": layout.cuts} if layout.kind == "numerical" else {"groups": layout.groups}
    if any(values[name] not in (None, partition.get(name)) for name in ("cuts", "groups")):
        raise BinwrightError("give either `bins`, or `cuts` or `groups`")
    return {"kind": layout.kind, "special": layout.special, "closed": layout.closed, **partition}


def _parse_candidates(value: Any) -> Candidates:
    if isinstance(value, Real):
        check_number("candidates", value, Integral, 2, MAX_CANDIDATES)
        return math.floor(value)
    if isinstance(value, str) and value == "auto":
        return "auto"
    return parse_number_list("candidates", value, MAX_CANDIDATES)


def _parse_rule(name: str, rule: Any, choices: tuple[str, ...] = ("own", "nearest")) -> Any:
    """Return `rule` as one of `choices`, or as a finite WoE."""
    if isinstance(rule, Real) and not isinstance(rule, bool) and math.isfinite(rule):
        return float(rule)
    if isinstance(rule, str) and rule in choices:
        return str(rule)
    raise BinwrightError(f"{name} must be {format_values(choices)} or a WoE, not {rule!r}")


def _parse_special_rule(
    rule: Any, special: tuple[Level, ...]
) -> ReservedBinPolicy | dict[Level, ReservedBinPolicy]:
    if not isinstance(rule, Mapping):
        shared_rule: ReservedBinPolicy = _parse_rule("special_rule", rule)
        return shared_rule
    for value in rule:
        if value not in special:
            raise BinwrightError(f"special_rule names {value!r}, which is not in `special`")
    return {value: _parse_rule("special_rule", rule.get(value, "own")) for value in special}


def _resolve_objective(objective: Any, target_type: str) -> Objective:
    if isinstance(objective, Objective):
        return objective
    objectives = {item.name: item for item in _ALL_OBJECTIVES if target_type in item.targets}
    if isinstance(objective, str) and objective == "auto":
        return next(iter(objectives.values()))
    check_choice("objective", objective, objectives)
    return objectives[objective]


def _parse_constraints(values: Any) -> tuple[Constraint, ...]:
    constraints = parse_items(values)
    for constraint in constraints:
        if not isinstance(
            constraint, BinConstraint | PairConstraint | TripleConstraint | SumConstraint
        ):
            raise BinwrightError(
                f"constraints must be bin, pair, triple or sum constraints, not {constraint!r}"
            )
    return constraints
