"""Check SQL, points and PSI against the expected values of each shared case."""

import math

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from tests.cases import CASES, get_card_woe
from tests.samples import assert_close

pytestmark = pytest.mark.filterwarnings("ignore:no feature was", "ignore:perfect separation")
parametrize_cases = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def fit_card(case):
    X = pd.DataFrame({"x": case.x})
    keep = ["x"] if case.iv else []
    card = bw.Scorecard(overrides={"x": case.options}, keep=keep)
    return card.fit(X, case.y, sample_weight=case.weights)


@parametrize_cases
def test_sql_expression_matches_transform(case, database):
    binning = case.fit()
    database.load_table({"x": case.probes})
    assert_close(database.evaluate_expression(binning.to_sql("x", database.dialect)), case.woe)
    database.load_table({"x": case.x})
    for output in "woe", "bin", "index":
        actual = database.evaluate_expression(binning.to_sql("x", database.dialect, output))
        assert actual == binning.transform(case.x, output).tolist()


@parametrize_cases
def test_reloaded_points_match_formula_and_sql(case, database):
    card = bw.Scorecard.from_json(fit_card(case).to_json())
    log_odds = card.intercept_[0] + card.coef_.sum() * get_card_woe(card, case)
    points = card.points(pd.DataFrame({"x": case.probes}))
    np.testing.assert_allclose(
        points, 600 - 20 * (log_odds / math.log(2) + math.log2(50)), atol=0.01
    )
    database.load_table({"x": case.probes})
    assert database.fetch_scores(card.to_sql("loans", database.dialect)) == points.tolist()


@parametrize_cases
def test_psi_is_zero_on_training_rows_and_sums_over_bins(case):
    binning = bw.Binning.from_json(case.fit().to_json())
    assert binning.psi(case.x, case.weights) == pytest.approx(0, abs=1e-12)
    table = binning.psi_table(case.probes)
    woe = np.append(binning.woe, 0)[: len(table)]
    assert_close(np.sort(woe.repeat(table["count"])), sorted(case.woe))
    assert 0 <= binning.psi(case.probes) == pytest.approx(table["psi"].sum())


@parametrize_cases
def test_monitoring_training_rows_gives_no_alerts(case):
    result = fit_card(case).monitor(pd.DataFrame({"x": case.x}), case.y, weights=case.weights)
    assert result.score["psi"].tolist() == pytest.approx([0], abs=1e-12)
    assert result.score["shift"].tolist() == ["none"]
    assert result.alerts.empty and result.unseen.empty and result.reversals.empty
