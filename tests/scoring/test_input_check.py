import numpy as np
import pytest

import binwright as bw

LOANS = bw.demo_loans(10_000)
Y = LOANS.pop("outcome") == "Default"
LOANS = LOANS[["housing", "utilization", "income"]]
BROKEN_COLUMNS = {
    "upper case": ("housing", LOANS["housing"].str.upper(), "unseen levels"),
    "percent": ("utilization", LOANS["utilization"] * 100, "unit and decimal mark"),
    "thousands": ("income", LOANS["income"] / 1000, "unit and decimal mark"),
    "blank": ("income", np.nan, "missing values"),
    "partly blank": ("utilization", LOANS["utilization"].mask(LOANS.index % 3 == 0), "missing"),
}


@pytest.fixture(scope="module")
def card():
    return bw.Scorecard(keep=list(LOANS)).fit(LOANS[:5000], Y[:5000])


@pytest.mark.parametrize("case", BROKEN_COLUMNS)
@pytest.mark.parametrize("row_count", [50, 10_000])
def test_broken_column_gives_one_warning(card, case, row_count):
    name, values, message = BROKEN_COLUMNS[case]
    with pytest.warns(bw.BinwrightWarning, match=f"'{name}'.*{message}") as warnings:
        card.predict_proba(LOANS.assign(**{name: values})[:row_count])
    assert [warning.filename for warning in warnings] == [__file__]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row_count", [1, 10, 25, 500])
def test_ordinary_batches_give_no_warning(card, row_count):
    for start in range(5000, 10_000, max(row_count, 25)):
        assert len(card.points(LOANS[start : start + row_count])) == row_count


@pytest.mark.parametrize("unseen_rule", ["auto", "neutral"])
def test_new_spellings_are_found_when_rare_levels_are_pooled(unseen_rule):
    rng = np.random.default_rng(0)

    def generate_levels(prefix):
        levels = rng.choice(["a", "b", prefix], 3000).tolist()
        return [
            f"{level}{index}" if level == prefix else level for index, level in enumerate(levels)
        ]

    x = generate_levels("old")
    y = rng.random(3000) < [{"a": 0.1, "b": 0.2}.get(level, 0.4) for level in x]
    card = bw.Scorecard(unseen_rule=unseen_rule).fit({"x": x}, y)
    card.points({"x": generate_levels("new")})
    with pytest.warns(bw.BinwrightWarning, match="unseen levels"):
        card.points({"x": [level.upper() for level in x]})


def test_mostly_missing_column_may_drift_but_not_vanish():
    rng = np.random.default_rng(0)
    x, draws = rng.normal(size=20_000), rng.random(20_000)
    card = bw.Scorecard(keep="x").fit({"x": np.where(draws < 0.88, np.nan, x)}, x > 0.5 + draws)
    card.points({"x": np.where(draws < 0.95, np.nan, x)})  # pytest turns a warning into an error
    with pytest.warns(bw.BinwrightWarning, match="missing values"):
        card.points({"x": np.full(1000, np.nan)})
