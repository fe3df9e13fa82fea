import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline

import binwright as bw
from tests.cases import ABC
from tests.samples import THREE_GROUP_WOE, assert_close, make_three_groups

X, Y = make_three_groups()
EXPECTED_WOE = np.repeat(THREE_GROUP_WOE, 40)
FRAME = pd.DataFrame({"age": X, "grade": make_three_groups(ABC)[0]})


def test_rows_pair_by_position_and_output_keeps_the_index():
    index = range(619, 499, -1)
    assert_close(
        bw.WoEBinner().fit_transform(np.array([X]).T, pd.Series(Y, index))[:, 0], EXPECTED_WOE
    )
    output = bw.WoEBinner().set_output(transform="pandas").fit_transform(FRAME.set_axis(index), Y)
    assert output.index.tolist() == list(index)
    assert_close(output["age"], EXPECTED_WOE)


def test_binner_works_in_a_cloned_and_pickled_column_transformer():
    frame = pd.DataFrame({"x": X, "other": range(120)}, index=range(1000, 1120))
    column_transformer = ColumnTransformer(
        [("woe", bw.WoEBinner(), ["x"])], remainder="passthrough"
    )
    fitted = pickle.loads(
        pickle.dumps(clone(column_transformer.set_output(transform="pandas")).fit(frame, Y))
    )
    output = fitted.transform(frame)
    assert output.index.equals(frame.index)
    assert output.columns.tolist() == fitted.get_feature_names_out().tolist()
    assert_close(output["woe__x"], EXPECTED_WOE)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.table, dict, pd.DataFrame.to_numpy, lambda frame: frame.values.tolist()],
)
def test_binner_accepts_each_table_type(convert):
    binner = bw.WoEBinner().fit(convert(FRAME), Y)
    assert [binning.kind for binning in binner.binnings_.values()] == ["numerical", "categorical"]
    assert_close(binner.transform(convert(FRAME)).T, [EXPECTED_WOE] * 2)


def test_set_output_returns_a_polars_frame():
    output = bw.WoEBinner().set_output(transform="polars").fit_transform(pl.from_pandas(FRAME), Y)
    assert isinstance(output, pl.DataFrame)
    assert output.columns == ["age", "grade"]


def test_columns_are_matched_by_name():
    binner = bw.WoEBinner().fit(FRAME, Y)
    for transformer in binner, bw.WoEBinner.from_json(binner.to_json()):
        assert (
            transformer.transform(FRAME.iloc[:, ::-1].assign(extra=1)) == binner.transform(FRAME)
        ).all()
        assert transformer.transform(FRAME, output="bin")[0].tolist() == ["(-inf, 1]", "a"]
        with pytest.raises(bw.BinwrightError, match="lacks the fitted columns 'grade'"):
            transformer.transform(FRAME[["age"]])


def test_overrides_apply_to_one_column():
    binner = bw.WoEBinner(max_bins=2, overrides={"age": {"cuts": [1, 2, 2.5]}}).fit(FRAME, Y)
    assert [binning.n_bins for binning in binner.binnings_.values()] == [4, 2]
    with pytest.raises(bw.BinwrightError, match="unknown column 'Age'; did you mean 'age'"):
        bw.WoEBinner(overrides={"Age": {}}).fit(FRAME, Y)
    with pytest.raises(bw.BinwrightError, match="column 'age': unknown option 'size'"):
        bw.WoEBinner(overrides={"age": {"size": 2}}).fit(FRAME, Y)


def test_invalid_column_is_skipped_with_a_warning():
    frame = FRAME.assign(opened=pd.Timestamp("2021-01-01"))
    with pytest.warns(bw.BinwrightWarning, match="skipped column 'opened'"):
        binner = bw.WoEBinner().set_output(transform="pandas").fit(frame, Y)
    assert list(binner.skipped_) == ["opened"]
    assert binner.transform(frame).columns.tolist() == ["age", "grade"]
    with pytest.raises(bw.ColumnError, match="'opened'"):
        bw.WoEBinner().fit(frame[["opened"]], Y)


@pytest.mark.parametrize(
    "table", [FRAME.set_axis(["a", "a"], axis=1), pa.table([X, X], names=["a", "a"])]
)
def test_duplicate_column_names_are_rejected(table):
    with pytest.raises(bw.BinwrightError, match="repeated column names: 'a'"):
        bw.WoEBinner().fit(table, Y)


def test_result_is_invariant_to_thread_count():
    loans = bw.demo_loans(rows=3000).select_dtypes(exclude="datetime")
    y = loans.pop("outcome")
    saved = {
        bw.WoEBinner(event="Default", n_jobs=n_jobs).fit(loans, y).to_json()
        for n_jobs in (1, 4, -1)
    }
    assert len(saved) == 1


def test_options_support_grid_search():
    pipeline = make_pipeline(bw.WoEBinner(), LogisticRegression())
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(pipeline, {"woebinner__max_bins": [1, 3]}, cv=folds, scoring="roc_auc")
    assert search.fit(FRAME, Y).best_params_ == {"woebinner__max_bins": 3}


@pytest.mark.parametrize("transformer_type", [bw.WoEEncoder, bw.WoEBinner])
def test_cross_fitting_removes_target_leakage(transformer_type):
    if transformer_type is bw.WoEBinner:  # its default merges the noise levels, so nothing leaks
        transformer_type = partial(bw.WoEBinner, min_level_rows=10)
    rng = np.random.default_rng(0)
    noise, y = (
        pd.DataFrame({"code": rng.integers(200, size=3000).astype(str)}),
        rng.random(3000) < 0.3,
    )
    assert roc_auc_score(y, transformer_type().fit_transform(noise, y)[:, 0]) > 0.6
    cross_fitted = transformer_type(cv=KFold(5))
    woe = cross_fitted.fit_transform(noise, y)
    assert abs(roc_auc_score(y, woe[:, 0]) - 0.5) < 0.03
    assert (woe[:600] == transformer_type().fit(noise[600:], y[600:]).transform(noise[:600])).all()
    assert cross_fitted.to_json() == transformer_type().fit(noise, y).to_json()
    assert (
        transformer_type(cv=3).fit_transform(noise, y)
        == transformer_type(cv=3).fit_transform(noise, y)
    ).all()
    with pytest.raises(bw.BinwrightError, match="exactly one test fold"):
        transformer_type(cv=ShuffleSplit(2)).fit_transform(noise, y)


def test_encoder_gives_each_level_its_own_woe():
    x, y = make_three_groups(ABC, ("d", 2, 0), (None, 8, 4))
    frame, probes = pd.DataFrame({"grade": x}), pd.DataFrame({"grade": ["a", "d", "z", None]})
    encoder = bw.WoEEncoder().fit(frame, y)
    woe_a, woe_d = np.log(4 / 44 / (36 / 86)), np.log(1 / 130 / (2 / 86 + 1 / 130))
    assert_close(encoder.transform(probes)[:, 0], [woe_a, woe_d, 0, 0])
    assert_close(
        bw.WoEEncoder.from_json(encoder.to_json()).transform(probes)[:, 0], [woe_a, woe_d, 0, 0]
    )
    assert_close(bw.WoEEncoder(missing="level").fit(frame, y).transform(probes)[3], np.log(86 / 44))
    tidy = encoder.tidy()
    assert dict(zip(tidy["level"], tidy["count"], strict=True)) == {
        **dict.fromkeys(ABC, 40),
        "d": 2,
        None: 8,
    }


def test_laplace_is_added_to_both_counts_of_each_level():
    tidy = bw.WoEEncoder(laplace=2).fit(FRAME[["grade"]], Y).tidy()
    assert tidy["events"].tolist() == [4, 12, 24]
    assert_close(tidy["woe"], np.log(np.array([6, 14, 26]) / 46 / (np.array([38, 30, 18]) / 86)))
    with pytest.raises(bw.BinwrightError, match="laplace must be"):
        bw.WoEEncoder(laplace=-1).fit(FRAME, Y)


def test_encoder_gives_finite_woe_for_rare_levels_of_ames(real_table):
    ames, names = real_table("ames").X, ["MS_Zoning", "Neighborhood"]
    is_paved = ames["Street"] == "Pave"
    column_transformer = ColumnTransformer([("woe", bw.WoEEncoder(), names)])
    woe = column_transformer.fit_transform(ames, is_paved)
    assert np.isfinite(woe).all()
    shares = pd.crosstab(ames["MS_Zoning"], is_paved, normalize="columns").loc[ames["MS_Zoning"]]
    has_both_classes = (shares > 0).all(axis=1).to_numpy()
    assert_close(
        woe[has_both_classes, 0],
        np.log(shares[True][has_both_classes] / shares[False][has_both_classes]),
    )
    assert len(column_transformer.named_transformers_["woe"].tidy()) == 7 + 28


def test_cross_fitting_accepts_a_training_level_under_the_error_rule():
    X, y = {"x": ["a", "b"] * 100 + ["once"]}, [0, 0, 0, 1] * 50 + [1]
    binner = bw.WoEBinner(cv=3, min_level_rows=1, unseen_rule="error")
    expected = bw.WoEBinner(cv=3, min_level_rows=1).fit_transform(X, y)
    assert binner.fit_transform(X, y).tolist() == expected.tolist()
    with pytest.raises(bw.ColumnError, match="rejects the unseen levels 'new'"):
        binner.transform({"x": ["new"]})
