"""Statistics of a study's results, as frames."""

from itertools import combinations
from numbers import Real

import numpy as np
import pandas as pd
from scipy import stats

from binwright.base.arrays import Floats
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice, check_number
from binwright.benchmark.study import PROBLEM_KEYS, RECOVERY_MEASURES

PAIRED_MEASURES = "gap_to_best", "seconds", "bins", "cut_error", "woe_error"


def summarize_results(results: pd.DataFrame) -> pd.DataFrame:
    """Summarize each method's outcomes, gap and time.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study`.

    Returns
    -------
    pandas.DataFrame
        A row for each method, with the counts `runs`, `best`, `skipped`, `failed` and `timeout`.
        `mean_gap`, `max_gap` and `median_seconds` cover the runs that returned bins.

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> summarize_results(results)[["method", "runs", "best"]].values.tolist()
    [['dplc', 2, 2]]
    """
    statuses = "skipped", "failed", "timeout"
    indicators = {status: results["status"] == status for status in statuses}
    indicators = {"best": results["gap_to_best"] == 0} | indicators
    return (
        results.assign(**indicators)
        .groupby("method", sort=False, as_index=False)
        .agg(
            runs=("status", "size"),
            **{name: (name, "sum") for name in indicators},
            mean_gap=("gap_to_best", "mean"),
            max_gap=("gap_to_best", "max"),
            median_seconds=("seconds", "median"),
        )
    )


def summarize_recovery(results: pd.DataFrame) -> pd.DataFrame:
    """Average the errors against the ground truth, by family and method.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study` on generated instances.

    Returns
    -------
    pandas.DataFrame
        The number of `runs` that returned bins, and their mean `trend_found`, `cut_error`,
        `woe_error` and `iv_error`.

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> summarize_recovery(results)["family"].tolist()
    ['staircase', 'threshold']
    """
    if not has_recovery_measures(results):
        raise BinwrightError("no run has bins and a ground truth; use generate_instances")
    groups = results.dropna(subset="woe_error").groupby(["family", "method"], sort=False)
    means = {measure: (measure, "mean") for measure in RECOVERY_MEASURES}
    return groups.agg(runs=("status", "size"), **means).reset_index()


def has_recovery_measures(results: pd.DataFrame) -> bool:
    return "woe_error" in results and bool(results["woe_error"].notna().any())


def compute_performance_profile(
    results: pd.DataFrame, measure: str = "merit", tolerance: float = 0.01
) -> pd.DataFrame:
    """Compute the Dolan-Moré performance profile of each method.

    A problem is an instance with one set of options and one seed. A method's ratio on a problem is
    its cost divided by the lowest cost of any method, and is infinite if it did not solve it.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study`.
    measure : {"merit", "seconds"}, default "merit"
        The cost is the reciprocal of the merit, or the time.
    tolerance : float, default 0.01
        For "seconds", a run solves its problem if it ends within the time limit and its
        `gap_to_best` is at most this.

    Returns
    -------
    pandas.DataFrame
        For each `method` and each `ratio` at which its profile rises, the `share` of the problems
        that it solves within that ratio. Every method has a row at ratio 1.

    Examples
    --------
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> compute_performance_profile(results).values.tolist()
    [['dplc', 1.0, 1.0]]
    """
    check_choice("measure", measure, ("merit", "seconds"))
    check_number("tolerance", tolerance, Real, 0)
    gap = results["gap_to_best"]
    if measure == "seconds":
        costs = results["seconds"].where((gap <= tolerance) & (results["status"] != "timeout"))
    else:
        costs = 1 / (1 - gap.where(gap < 1))
    problems = costs.groupby([results[key] for key in (*PROBLEM_KEYS, "seed")])
    rows = []
    for method, ratios in (costs / problems.transform("min")).groupby(
        results["method"], sort=False
    ):
        finite_ratios = np.sort(ratios.dropna())
        steps = np.union1d(finite_ratios, [1.0])
        shares = finite_ratios.searchsorted(steps, "right") / problems.ngroups
        rows += [(method, *point) for point in zip(steps, shares, strict=True)]
    return pd.DataFrame(rows, columns=["method", "ratio", "share"])


def compute_paired_tests(
    results: pd.DataFrame, measure: str = "gap_to_best", baseline: str | None = None
) -> pd.DataFrame:
    """Compare methods in pairs with Wilcoxon's signed-rank test and Holm's correction.

    Runs on one instance are not independent, so each instance counts once, with its mean over seeds
    and options. An instance that either method skipped is left out. A run without comparable bins
    counts as worse than every other run.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study`.
    measure : {"gap_to_best", "seconds", "bins", "cut_error", "woe_error"}
        The column to compare. Lower is better.
    baseline : str, optional
        Compare each method with this one only. The default is every pair.

    Returns
    -------
    pandas.DataFrame
        For each `method` and `baseline`: the counts `instances`, `wins` and `losses`, the
        `median_difference`, the two-sided `p_value`, and `adjusted_p_value` over all rows.

    Examples
    --------
    >>> from binwright import benchmark
    >>> instances = benchmark.generate_instances(6, families="staircase")
    >>> results = benchmark.run_study(instances, ["dplc", "ewb"], time_limit=None)
    >>> compute_paired_tests(results)[["method", "losses", "p_value"]].values.tolist()
    [['ewb', 6, 0.03125]]
    """
    check_choice("measure", measure, [name for name in PAIRED_MEASURES if name in results])
    methods = list(results["method"].unique())
    pairs = list(combinations(methods, 2))
    if baseline is not None:
        check_choice("baseline", baseline, methods)
        pairs = [(baseline, method) for method in methods if method != baseline]
    values = results[measure].astype(float)
    is_failure = results["gap_to_best"].isna() & (results["status"] != "skipped")
    is_measured = values.notna().groupby(results["instance"]).transform("any")
    values = values.mask(is_failure & is_measured, 2 * values.max() + 1)
    means = values.groupby([results["instance"], results["method"]]).mean().unstack()
    rows = []
    for first, second in pairs:
        # Round, so that floating-point noise is a tie.
        differences = (means[second] - means[first]).dropna().round(10)
        wins, losses = int((differences < 0).sum()), int((differences > 0).sum())
        p_value = stats.wilcoxon(differences[differences != 0]).pvalue if wins + losses else 1.0
        rows.append((second, first, len(differences), wins, losses, differences.median(), p_value))
    columns = "method", "baseline", "instances", "wins", "losses", "median_difference", "p_value"
    tests = pd.DataFrame(rows, columns=columns)
    return tests.assign(adjusted_p_value=_apply_holm_correction(tests["p_value"].to_numpy(float)))


def _apply_holm_correction(p_values: Floats) -> Floats:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)
