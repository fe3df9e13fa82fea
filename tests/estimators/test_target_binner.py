"""`bw.TargetBinner`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import KFold
from sklearn.utils.estimator_checks import parametrize_with_checks

import binwright as bw


@pytest.fixture(params=["continuous", "multiclass"])
def sample(request, loans):
    X = loans[0][["age", "income", "purpose"]]
    y = X["age"].to_numpy() / 20 + np.random.default_rng(0).normal(size=len(X))
    return request.param, X, y if request.param == "continuous" else np.digitize(y, [1.5, 2.5])


def test_output_columns_are_the_named_transforms_of_each_feature(sample):
    target_type, X, y = sample
    binner = bw.TargetBinner(target_type=target_type, overrides={"age": {"max_bins": 3}})
    frame = clone(binner).set_output(transform="pandas").fit_transform(X, y)
    expected = bw.fit(X["age"], y, target_type=target_type, max_bins=3).transform(X["age"])
    np.testing.assert_array_equal(frame.filter(like="age").squeeze(axis=1), expected)
    assert frame.columns[-1] == {"continuous": "purpose", "multiclass": "purpose_2"}[target_type]
    loaded = bw.TargetBinner.from_json(binner.fit(X, y).to_json())
    assert loaded.target_type == target_type
    np.testing.assert_array_equal(loaded.transform(X), frame)
    assert binner.summary()["feature"][0] == "age"


def test_pandas_output_has_one_column_of_indices_for_each_feature(sample):
    target_type, X, y = sample
    binner = bw.TargetBinner(target_type=target_type).fit(X, y)
    assert binner.transform(X, output="index").shape == X.shape


def test_cross_fitting_uses_only_the_other_folds(sample):
    target_type, X, y = sample
    actual = bw.TargetBinner(target_type=target_type, cv=KFold(2)).fit_transform(X, y)
    expected = bw.TargetBinner(target_type=target_type).fit(X[2000:], y[2000:]).transform(X[:2000])
    np.testing.assert_array_equal(actual[:2000], expected)
    assert bw.TargetBinner(target_type=target_type, cv=3).fit_transform(X, y).shape == actual.shape


def test_a_class_that_a_training_fold_lacks_keeps_its_column():
    X, y = pd.DataFrame({"x": np.arange(200)}), ["z"] + ["a", "b"] * 99 + ["a"]
    rates = bw.TargetBinner(target_type="multiclass", cv=KFold(2)).fit_transform(X, y)
    assert rates.shape == (200, 3)
    assert not rates[:100, 2].any()


def test_a_binary_target_is_rejected(loans):
    with pytest.raises(bw.BinwrightError, match="WoEBinner"):
        bw.TargetBinner(target_type="binary").fit(*loans)


@parametrize_with_checks(
    [
        bw.TargetBinner(target_type=target_type, weight_kind="frequency")
        for target_type in ("continuous", "multiclass")
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)
