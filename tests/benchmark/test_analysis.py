from math import nan

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from binwright import benchmark


def make_results(gaps, seconds=None):
    """Return results with one run for each method and instance; a NaN gap is a failure."""
    return pd.DataFrame(
        {
            "instance": index,
            "options": "default",
            "method": method,
            "seed": 0,
            "status": "failed" if np.isnan(gap) else "feasible",
            "gap_to_best": float(gap),
            "seconds": float(seconds[method][index]) if seconds else 1.0,
        }
        for method, values in gaps.items()
        for index, gap in enumerate(values)
    )


def test_performance_profile_matches_manual_calculation():
    results = make_results(
        {"a": [0, 0, 0.5, nan], "b": [0, 0.005, 0, nan]}, {"a": [1, 6, 1, nan], "b": [4, 2, 9, nan]}
    )
    assert benchmark.compute_performance_profile(results, "seconds").values.tolist() == [
        ["a", 1, 0.25],
        ["a", 3, 0.5],
        ["b", 1, 0.5],
        ["b", 4, 0.75],
    ]
    by_merit = benchmark.compute_performance_profile(results)
    assert by_merit.values.tolist()[:2] == [["a", 1, 0.5], ["a", 2, 0.75]]


def test_paired_tests_match_scipy_and_statsmodels():
    rng = np.random.default_rng(0)
    gaps = {name: rng.random(15) * scale for name, scale in zip("abc", (0.2, 0.3, 1), strict=True)}
    tests = benchmark.compute_paired_tests(make_results(gaps))
    expected = [stats.wilcoxon(gaps[a], gaps[b]).pvalue for a, b in ("ab", "ac", "bc")]
    assert tests["p_value"].tolist() == pytest.approx(expected)
    assert list(tests["adjusted_p_value"]) == pytest.approx(
        multipletests(expected, method="holm")[1]
    )


def test_seeds_add_no_evidence_and_a_failure_is_a_loss():
    results = make_results({"a": [0, 0, 0.9, 0], "b": [0.1, 0.2, nan, 0]})
    tests = benchmark.compute_paired_tests(results)
    assert tests[["instances", "wins", "losses", "p_value"]].values.tolist() == [[4, 0, 3, 0.25]]
    repeated = pd.concat([results.assign(seed=seed) for seed in range(5)])
    pd.testing.assert_frame_equal(benchmark.compute_paired_tests(repeated), tests)


def test_latex_table_keeps_text_literal():
    frame = pd.DataFrame({"a_b": [r"\input{x} & 5%", "[*]<$^~#"], "p": [1.5e-7, nan]})
    lines = benchmark.format_latex_table(frame, "50% }").splitlines()
    assert lines[2] == r"\caption{50\% \}}"
    assert lines[5] == r"a\_b & p \\"
    assert lines[7:9] == [
        r"\textbackslash{}input\{x\} \& 5\% & $1.5 \times 10^{-7}$ \\",
        r"{[}{*}{]}\textless{}\$\textasciicircum{}\textasciitilde{}\# & -- \\",
    ]


@pytest.mark.parametrize("gaps", [[0, 0.1], [nan, nan]])
def test_report_handles_markup_in_labels_and_failed_studies(gaps, tmp_path):
    results = make_results({r"_$\unknown$": gaps, "=1+1": gaps})
    results["seconds"] += results["gap_to_best"]
    assert len(benchmark.write_report(results, tmp_path)) == 12
    assert "'=1+1" in (tmp_path / "summary.csv").read_text()
