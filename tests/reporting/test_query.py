"""Compare the scorecard query, run on real databases, with `Scorecard.points`."""

from functools import cache

import numpy as np
import pytest
import sqlglot

import binwright as bw
from binwright.core.sql.dialects import DIALECTS


def test_sql_scores_equal_python_scores_exactly(any_database, card, loans):
    X = loans[0].copy()
    X.loc[:9, "purpose"] = "boat"
    X.loc[5:14, "age"] = np.nan
    any_database.load_table(X)
    query = card.to_sql("loans", any_database.dialect)
    assert any_database.fetch_scores(query) == card.points(X).tolist()
    assert list(any_database.run_query(query)) == ["row_id", *X, "score"]


def test_whole_points_are_integers_that_sum_to_the_score(any_database, loans):
    X, y, _ = loans
    card = bw.Scorecard(whole_points=True).fit(X, y)
    any_database.load_table(X[:300])
    result = any_database.run_query(
        card.to_sql("loans", any_database.dialect, keep="row_id", detail=True)
    )
    points_columns = [f"{name}_points" for name in card.binnings_]
    assert list(result) == ["row_id", *points_columns, "score"]
    assert result["score"].dtype.kind == "i"
    assert result["score"].tolist() == result[points_columns].sum(axis=1).tolist()
    assert result["score"].tolist() == card.points(X[:300]).tolist()


def test_query_supports_renamed_columns_and_qualified_tables(database, card, loans):
    X, names = loans[0][:50], {"age": 'Age "now"', "income": "order"}
    database.load_table(X.rename(columns=names), table="new loans")
    schema = "public" if database.dialect == "postgres" else "main"
    for table in f"{schema}.new loans", [schema, "new loans"]:
        query = card.to_sql(table, database.dialect, columns=names)
        assert database.fetch_scores(query) == card.points(X).tolist()


def test_feature_named_score_is_not_selected_twice(database, loans):
    X = loans[0].rename(columns={"bureau_score": "Score"})
    card = bw.Scorecard().fit(X, loans[1])
    database.load_table(X[:50])
    assert list(database.run_query(card.to_sql("loans", database.dialect))) == ["score"]
    query = card.to_sql("loans", database.dialect, keep=["row_id"])
    assert database.fetch_scores(query) == card.points(X[:50]).tolist()
    with pytest.raises(bw.BinwrightError, match="'Score' has the name of a result"):
        card.to_sql("loans", keep=["Score"])


@pytest.fixture(scope="module")
def fit_public_card(real_table):
    return cache(lambda name: bw.Scorecard().fit(real_table(name).X[::2], real_table(name).y[::2]))


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@pytest.mark.parametrize("name", ["german_credit", "hmeq", "heloc", "telco_churn"])
def test_sql_scores_match_on_public_tables(any_database, real_table, fit_public_card, name):
    card = fit_public_card(name)
    X = real_table(name).X[list(card.binnings_)]
    any_database.load_table(X)
    query = card.to_sql("loans", any_database.dialect, keep="row_id")
    assert any_database.fetch_scores(query) == card.points(X).tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_a_select_that_ends_with_the_score(card, dialect):
    tree = sqlglot.parse_one(card.to_sql("risk.loans", dialect), dialect=dialect)
    assert tree.named_selects == ["*", "score"]
    assert [part.name for part in tree.find(sqlglot.exp.Table).parts] == ["risk", "loans"]


def test_to_sql_rejects_invalid_arguments(card):
    with pytest.raises(bw.BinwrightError, match="did you mean 'income'"):
        card.to_sql("loans", columns={"incme": "pay"})
    with pytest.raises(bw.BinwrightError, match=r"SCHEMA\.NAME"):
        card.to_sql("a.b.c.d")


@pytest.mark.parametrize("whole_points", [False, True])
def test_probability_grade_and_reasons_equal_python(any_database, loans, whole_points):
    X, y, _ = loans
    card = bw.Scorecard(whole_points=whole_points, pdo=4).fit(X, y)
    card = card.attach_grades(card.fit_grades(X, y, max_grades=3, labels=["A", "B'", "C"]))
    X = X[:300].copy()
    X.loc[:9, "purpose"], X.loc[5:14, "age"] = "boat", np.nan
    any_database.load_table(X)
    reason_count = len(card.binnings_) + 1
    query = card.to_sql(
        "loans",
        any_database.dialect,
        keep="row_id",
        probability=True,
        grade=True,
        reasons=reason_count,
    )
    actual = any_database.run_query(query).sort_values("row_id")
    expected = card.reasons(X, reason_count)
    expected.insert(0, "grade", card.assign_grades(X))
    assert list(actual) == ["row_id", "score", "probability", *expected]
    assert actual["score"].tolist() == card.points(X).tolist()
    np.testing.assert_allclose(actual["probability"], card.predict_proba(X)[:, 1], rtol=1e-14)
    for name, column in expected.items():
        assert actual[name].fillna("").tolist() == column.astype(object).fillna("").tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_query_with_every_result_parses(card, dialect):
    query = card.to_sql("loans", dialect, detail=True, probability=True, reasons=1)
    points_names = [f"{name}_points" for name in card.binnings_]
    results = ["score", "probability", "reason_1", "points_lost_1"]
    selected_names = sqlglot.parse_one(query, dialect=dialect).named_selects
    assert selected_names == [*card.binnings_, *points_names, *results]


def test_rejected_value_makes_every_result_null(embedded_database, card, loans):
    embedded_database.load_table(loans[0][:1].assign(bureau_score="text"))
    query = card.to_sql("loans", embedded_database.dialect, keep=[], probability=True, reasons=2)
    assert embedded_database.run_query(query).isna().all(axis=None)
