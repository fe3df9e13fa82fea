"""`binwright fit --target-type`, and `apply` on its result."""

import numpy as np
import pandas as pd
import pytest

import binwright as bw


@pytest.fixture
def table(tmp_path, loans):
    X = loans[0][["age", "income", "purpose"]]
    loss = (X["age"] / 100 + np.random.default_rng(0).normal(0, 0.2, len(X))).round(3)
    table = X.assign(continuous=loss, multiclass=pd.cut(loss, 3, labels=["Low", "Mid", "Top"]))
    table.to_csv(tmp_path / "table.csv", index=False)
    return table


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
def test_fit_and_apply_equal_the_estimator(run, table, tmp_path, target_type):
    features = "--feature age --feature income --feature purpose"
    options = f"--target {target_type} --target-type {target_type} {features}"
    printed = run(f"fit table.csv {options} --tables --out bins.json").out
    assert f"4,000 rows, {target_type} target" in printed
    assert ("mean" if target_type == "continuous" else "rate_Mid") in printed
    run("apply bins.json table.csv --out values.parquet")
    X = table[["age", "income", "purpose"]]
    binner = bw.TargetBinner(target_type=target_type).set_output(transform="pandas")
    expected = binner.fit_transform(X, table[target_type])
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "values.parquet"), expected)
    loaded = bw.TargetBinner.from_json((tmp_path / "bins.json").read_text())
    np.testing.assert_array_equal(loaded.transform(X), expected)
    assert "output" in run("apply bins.json table.csv --out x.csv --output woe", fails=True).err


def test_class_labels_and_event_ignore_letter_case(run, table, tmp_path):
    table["multiclass"] = table["multiclass"].astype(str).mask(table.index < 5, "MID ")
    table.assign(year=2020 + table.index % 2).to_csv(tmp_path / "table.csv", index=False)
    options = "--target multiclass --target-type multiclass --event top --trend ascending"
    printed = run(f"fit table.csv {options} --feature age --period year --tables --out b.json").out
    binning = bw.TargetBinner.from_json((tmp_path / "b.json").read_text()).binnings_["age"]
    assert (binning.classes, binning.trend) == (("Low", "Mid", "Top"), "ascending")
    assert "2021" in printed


def test_apply_reports_the_mean_of_unseen_values(run, table, tmp_path):
    run("fit table.csv --target continuous --target-type continuous --feature purpose --out b.json")
    table.assign(purpose="boat").to_csv(tmp_path / "new.csv", index=False)
    warning = run("apply b.json new.csv --out values.csv").err
    assert f"have mean {table['continuous'].mean():g} in 4,000 rows" in warning


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target purpose --target-type continuous", "purpose"),
        ("--target income --target-type continuous", "the target is missing"),
        ("--target continuous --target-type multiclass", "over the limit of 100"),
        ("--target continuous --target-type continuous --event 1", "takes no --event"),
        ("--target multiclass --target-type multiclass --event None", "not one of the classes"),
        ("--target multiclass --target-type multiclass --stream", "does not support"),
        ("--target continuous --target-type continuous --method bb", "'bb' does not handle"),
    ],
)
def test_invalid_targets_are_rejected(run, table, options, message):
    assert message in run(f"fit table.csv {options} --feature age", fails=True).err
