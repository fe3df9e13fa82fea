"""The contracts that every binning method must satisfy."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any, Unpack, cast

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from binwright.aggregation.target_reader import TARGET_TYPES, TargetType
from binwright.base.errors import BinwrightWarning, ColumnError, NoBinningError
from binwright.base.validation import check_choice
from binwright.core.registry import Method, resolve_method
from binwright.fitting.column import fit, problem
from binwright.fitting.options import ProblemOptions
from binwright.results.base import BaseBinning
from binwright.testing.claims import check_claims, is_small_enough
from binwright.testing.recount import find_violations
from binwright.testing.strategies import Sample, constraint_options, samples

# These options can refer to events, so they limit the check to one target type.
_TARGET_SPECIFIC_OPTIONS = {"constraints", "objective", "min_events", "min_non_events", "event"}


def check_method(
    method: str | Method,
    examples: int = 50,
    *,
    target_type: TargetType | None = None,
    **options: Unpack[ProblemOptions],
) -> None:
    """Assert the contracts on seeded random samples of each kind and target that `method` supports.

    Every proof of optimality, proof of infeasibility and bound is compared with brute force.

    Parameters
    ----------
    method : str or method object
        The method to check.
    examples : int, default 50
        Number of samples to generate for each target type.
    target_type : "binary", "continuous" or "multiclass", optional
        Check only this type. The default is each type that the method declares or, if `options`
        has constraints, an objective or a limit on events, the first of them.
    **options
        Options of `bw.fit`, such as ``constraints``; they override the generated options.

    Raises
    ------
    AssertionError
        If the method violates a contract; see `check_contracts`.

    Examples
    --------
    >>> check_method("gmb", examples=2)
    """
    capabilities = resolve_method(method).capabilities
    target_types = list_target_types(capabilities.targets)
    if target_type is not None:
        check_choice("target_type", target_type, target_types)
        target_types = [target_type]
    elif options.keys() & _TARGET_SPECIFIC_OPTIONS:
        target_types = target_types[:1]
    for each_type in target_types:
        strategies = [
            # The number of groupings that brute force tries grows faster than that of cuts.
            samples(kind, 6 if kind == "categorical" and capabilities.exact else 8, each_type)
            for kind in sorted(capabilities.kinds, reverse=True)
        ]

        @settings(
            max_examples=examples,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
            report_multiple_bugs=False,
            phases=[Phase.generate, Phase.shrink],
        )
        @given(st.one_of(strategies), constraint_options(each_type))
        def check_example(sample: Sample, drawn_options: Mapping[str, Any]) -> None:
            check_contracts(method, sample, **({**drawn_options, **options}))

        check_example()


def list_target_types(declared_types: Collection[str]) -> list[TargetType]:
    """Return the declared target types that `bw.fit` accepts."""
    return [cast("TargetType", name) for name in TARGET_TYPES if name in declared_types]


def check_contracts(method: str | Method, sample: Sample, **options: Any) -> BaseBinning | None:
    """Assert the contracts on one sample, and return the binning, or None if none was found.

    The result must be independent of the row order, satisfy `options` when recounted from the rows,
    survive a JSON round trip, and claim only valid proofs and bounds. Claims are compared with
    brute force for up to 12 values or 8 levels, and otherwise with the default method.
    """
    binning_problem = problem(sample.x, sample.y, weights=sample.weights, **options)
    if can_enumerate := is_small_enough(binning_problem):
        check_claims(resolve_method(method), binning_problem, options.get("seed", 0))
    binning = _fit_sample(method, sample, options)
    shuffled = sample[np.random.default_rng(0).permutation(len(sample.y))]
    assert _fit_sample(method, shuffled, options) == binning, "the row order changed the result"
    if binning is None:
        return None
    violations = find_violations(binning, sample.x, sample.y, sample.weights, **options)
    assert not violations, f"recounted from the rows, the bins violate {violations}"

    table, bin_indices = binning.table, binning.transform(sample.x, "index")
    reloaded = type(binning).from_json(binning.to_json())
    assert reloaded == binning, "the JSON round trip changed the binning"
    for result in binning, reloaded:
        for output in binning.value_output, "bin":
            # A multiclass table has a rate column for each class.
            expected = table.filter(regex=f"^{output}").to_numpy()[bin_indices]
            assert (result.transform(sample.x, output).reshape(expected.shape) == expected).all(), (
                f"transform(x, {output!r}) differs from the table"
            )

    # A constant column has one binning, which is optimal without running the method.
    is_exact = resolve_method(method).capabilities.exact or (
        binning.n_bins <= 1 and binning.gap == 0
    )
    assert is_exact or binning.status != "optimal", "a method that is not exact claimed a proof"
    # A bound is valid only under the same constraints, and with trend="auto" only for the selected
    # shapes.
    reference = None if can_enumerate else _fit_sample("dplc", sample, options)
    if reference and options.get("trend", "auto") != "auto":
        for result, other in (binning, reference), (reference, binning):
            if result.bound is not None and other.status != "relaxed":
                assert other.value <= result.bound + 1e-9, (
                    f"{other.method} beat {result.method}'s bound"
                )
    return binning


def _supports_problem(method: str | Method, sample: Sample, options: Mapping[str, Any]) -> bool:
    binning_problem = problem(sample.x, sample.y, weights=sample.weights, **options)
    return resolve_method(method).capabilities.get_unsupported_reason(binning_problem) is None


def _fit_sample(method: str | Method, sample: Sample, options: Mapping[str, Any]) -> Any:
    with warnings.catch_warnings(action="ignore", category=BinwrightWarning):
        try:
            return fit(sample.x, sample.y, weights=sample.weights, method=method, **options)
        except ColumnError as error:
            if isinstance(error, NoBinningError) or not _supports_problem(method, sample, options):
                return None
            raise
