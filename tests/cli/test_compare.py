import pandas as pd
import pytest

import binwright as bw

COMPARE_COMMAND = "compare loans.csv --target outcome --event Default"


def test_saved_table_equals_library_result(run, loans_csv):
    columns = "--feature bureau_score --feature purpose --special bureau_score=-9"
    result = run(
        f"{COMPARE_COMMAND} {columns} --method DPLC,gmb --max-bins 4 --resamples 3 --out c.parquet"
    )
    saved = pd.read_parquet("c.parquet")
    options = {"event": "Default", "max_bins": 4, "resamples": 3, "special": -9}
    expected = bw.compare(
        loans_csv["bureau_score"], loans_csv["outcome"], ["dplc", "gmb"], **options
    )
    assert list(saved["feature"]) == ["bureau_score"] * 2 + ["purpose"] * 2
    numeric_columns = ["iv", "share_of_optimum", "cv_iv", "cut_shift", "iv_lost"]
    pd.testing.assert_frame_equal(saved[numeric_columns][:2], expected[numeric_columns])
    assert f"{expected['cv_iv'][0]:.4f}" in result.out
    assert "woe_spread" in result.out


def test_period_constraint_applies_to_every_method(run, loans_csv):
    periods = "--period application_date --period-unit quarter --max-reversal-z 0"
    run(f"{COMPARE_COMMAND} --feature age --method dplc,gmb {periods} --out c.parquet")
    x, y = loans_csv["age"], loans_csv["outcome"] == "Default"
    quarters = pd.to_datetime(loans_csv["application_date"]).dt.to_period("Q").astype(str)
    for row in pd.read_parquet("c.parquet").itertuples():
        assert row.iv == bw.fit(x, y, method=row.method, period=quarters, max_reversal_z=0).iv
        assert row.iv < bw.fit(x, y, method=row.method).iv


def test_unsupported_column_or_method_is_skipped(run, loans_csv):
    result = run(f"{COMPARE_COMMAND} --method ewb --folds 0")
    assert "skipped column 'application_date'" in result.err
    assert "does not handle categorical columns" in result.out
    assert "utilization" in result.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method dpl", "did you mean 'dplc'"),
        ("--folds 1", "folds must be at least 2"),
        ("--max-reversal-z 0", "needs --period"),
    ],
)
def test_options_are_checked_before_the_file_is_read(run, options, message):
    assert message in run(f"{COMPARE_COMMAND} {options}", fails=True).err


def test_compare_on_hmeq(run, data_directory):
    table = f"{data_directory}/hmeq.csv.gz --target BAD --feature JOB"
    lines = run(f"compare {table} --folds 2").out.splitlines()
    assert any(line.split()[:3] == ["dplc", "0.1230", "100.0%"] for line in lines)
