"""Each figure of the report equals a recount from the rows, for both kinds of card."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import binwright as bw
from binwright.reporting import charts

FEATURES = ["bureau_score", "utilization", "purpose"]
DEVELOPMENT, VALIDATION = "Development (in-sample)", "Validation (out-of-time)"


@pytest.fixture(scope="module", autouse=True)
def skip_charts():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in vars(charts) if name.startswith("render_")]:
            patch.setattr(charts, name, lambda *arguments: "data:,")
        yield


def read_tables(html, section):
    """Return the tables of a section as text. A column is named by its topmost heading."""
    text = html.partition(f'<section id="{section}">')[2].partition("</section>")[0]
    frames = []
    for markup in re.findall(r"<table.*?</table>", text, re.DOTALL):
        table = ElementTree.fromstring(markup)
        headings = [
            cell.text
            for cell in table.findall("thead/tr[1]/*")
            for _ in range(int(cell.get("colspan", 1)))
        ]
        rows = [["".join(cell.itertext()) for cell in row] for row in table.findall("tbody/tr")]
        frames.append(pd.DataFrame(rows, columns=headings or None))
    return frames


def parse_numbers(cells):
    texts = [
        str(cell).replace(",", "").replace("<", "").replace("\N{EN DASH}", "nan") for cell in cells
    ]
    return [float(text[:-1]) / 100 if text.endswith("%") else float(text) for text in texts]


def compute_woe_and_iv(rows, name):
    counts = pd.crosstab(rows[name], rows["y"])
    shares = counts / counts.sum()
    woe = np.log(shares[1] / shares[0])
    return woe, ((shares[1] - shares[0]) * woe).sum()


@pytest.fixture(scope="module", params=["woe", "joint", "frequency"])
def case(request, loans):
    """The card, its HTML, and each sample's scored rows, with a weighted row repeated."""
    X, y, years = loans
    X, is_old = X[FEATURES].copy(), years < 2023
    X.loc[~is_old, "utilization"] = np.roll(X.loc[~is_old, "utilization"], 1)  # loses its IV
    weights = np.arange(len(y)) % 3 + 1 if request.param == "frequency" else None
    estimator = bw.JointScorecard if request.param == "joint" else bw.Scorecard

    def select(mask):
        return X[mask], pd.Series(y, name="bad")[mask], None if weights is None else weights[mask]

    card = estimator(max_bins=4, weight_kind="frequency").fit(*select(is_old), years[is_old])
    card = card.attach_grades(card.fit_grades(*select(is_old), max_grades=4))
    new_X, new_y, new_weights = select(~is_old)
    html = card.report(new_X, new_y, weights=new_weights, period=years[~is_old], cutoff=535)
    bins = {name: item.transform(X[name], "index") for name, item in card.binnings_.items()}
    rows = pd.DataFrame(bins).assign(y=y, year=years, score=card.points(X))
    rows["p"] = card.predict_proba(X)[:, 1]
    rows["band"] = np.searchsorted(card.card_.score_bands.cuts, rows["score"])
    rows = rows if weights is None else rows.loc[rows.index.repeat(weights)]
    rows = rows.reset_index(drop=True)
    samples = {DEVELOPMENT: rows[rows["year"] < 2023], VALIDATION: rows[rows["year"] >= 2023]}
    return card, html, samples


@pytest.mark.parametrize("heading", [DEVELOPMENT, VALIDATION])
def test_summary_matches_pairwise_delong_and_hosmer_lemeshow(case, heading):
    _, html, samples = case
    rows, table = samples[heading], read_tables(html, "summary")[0]
    count, events, rate, predicted, gini, interval, auc, ks, test, p_value = table[heading]
    bad, good = (rows["score"][rows["y"] == label].to_numpy() for label in (1, 0))
    pairs = (1 + np.sign(good[:, None] - bad)) / 2
    variance = sum(pairs.mean(axis=axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    expected_auc = roc_auc_score(rows["y"], -rows["score"])
    expected_interval = stats.norm.interval(0.95, 2 * expected_auc - 1, 2 * np.sqrt(variance))
    bands = rows.assign(q=1 - rows["p"], n=1 - rows["y"]).groupby("band").sum()
    ddof = len(bands) - 1 + 2 * (heading == DEVELOPMENT)
    statistic, expected_p_value = stats.chisquare(
        bands[["y", "n"]], bands[["p", "q"]], ddof, axis=None
    )
    assert parse_numbers([count, events]) == [len(rows), len(bad)]
    assert parse_numbers(
        [rate, predicted, gini, auc, ks, *interval.split(" to ")]
    ) == pytest.approx(
        [
            *rows[["y", "p"]].mean(),
            2 * expected_auc - 1,
            expected_auc,
            stats.ks_2samp(bad, good).statistic,
            *expected_interval,
        ],
        abs=6e-5,
    )
    assert float(test.split()[0]) == pytest.approx(statistic, abs=0.006)
    assert parse_numbers([p_value]) == pytest.approx([expected_p_value], abs=0.001)


@pytest.mark.parametrize("heading", [DEVELOPMENT, VALIDATION])
def test_gains_and_grades_match_a_recount(case, heading):
    card, html, samples = case
    rows, gains = samples[heading], read_tables(html, "gains")[0][heading]
    for band, displayed in zip(range(len(gains) - 1, 0, -1), gains.to_numpy()[:-1], strict=True):
        approved, rejected = rows["y"][rows["band"] >= band], rows["y"][rows["band"] < band]
        captured = rejected.sum() / rows["y"].sum()
        ks = captured - (1 - rejected).sum() / (1 - rows["y"]).sum()
        *rates, lift, displayed_ks = parse_numbers(displayed)
        expected = len(approved) / len(rows), approved.mean(), captured, ks
        assert [*rates, displayed_ks] == pytest.approx(expected, abs=6e-4)
        assert lift == pytest.approx(rejected.mean() / rows["y"].mean(), abs=0.006)

    table = read_tables(html, "grades")[0]
    grades = table["When graded (in-sample)" if heading == DEVELOPMENT else heading]
    indices = (rows["score"].to_numpy()[:, None] < card.grades_.cutoffs).sum(axis=1)
    for index, displayed in enumerate(grades.to_numpy()):
        y, probability = rows["y"][indices == index], card.grades_.probabilities[index]
        binomial = stats.binomtest(y.sum(), len(y), probability, "greater").pvalue
        jeffreys = stats.beta.cdf(probability, y.sum() + 0.5, len(y) - y.sum() + 0.5)
        expected = len(y), len(y) / len(rows), y.mean(), binomial, jeffreys
        assert parse_numbers(displayed) == pytest.approx(expected, abs=0.001)


def test_iv_and_woe_by_period_match_a_recount(case):
    card, html, samples = case
    iv_table, *woe_tables = read_tables(html, "stability")
    all_rows = pd.concat(samples.values())
    for heading, rows in samples.items():
        expected = [compute_woe_and_iv(rows, name)[1] for name in card.binnings_]
        assert parse_numbers(iv_table[heading]) == pytest.approx(expected, abs=6e-5)
    for name, table in zip(card.binnings_, woe_tables, strict=True):
        assert table["Period"].tolist() == ["2021", "2022", "2023", "2024"]
        for (_, rows), displayed in zip(all_rows.groupby("year"), table.to_numpy(), strict=True):
            woe, iv = compute_woe_and_iv(rows, name)
            assert parse_numbers(displayed[2:]) == pytest.approx([len(rows), iv, *woe], abs=0.006)
    ivs = {
        name: [compute_woe_and_iv(rows, name)[1] for rows in samples.values()] for name in FEATURES
    }
    expected_names = [name for name, (old, new) in ivs.items() if old - new > max(old / 2, 0.02)]
    assert "utilization" in expected_names
    assert re.findall(r"The IV of &#39;(\w+)&#39; falls", html) == expected_names


def test_target_window_and_cutoff_are_stated(case):
    _, html, samples = case
    target, sample_table = read_tables(html, "data")
    assert target[1].tolist()[:3] == ["bad", "“1”", "“0”"]
    assert sample_table.iloc[2].tolist() == ["Window", "2021, 2022", "2023, 2024"]
    approved = samples[VALIDATION].query("score >= 535")
    assert f"{len(approved) / len(samples[VALIDATION]):.2%} of the given rows" in html
    assert f"at an event rate of\n{approved['y'].mean():.2%}" in html


def test_training_rows_are_marked_as_in_sample(loans):
    X, y, years = loans
    X, is_old = X[FEATURES], years < 2023
    card = bw.Scorecard().fit(X[is_old], y[is_old], period=years[is_old])
    for mask, heading in [
        (is_old, "Given rows (in-sample)"),
        (years < 2024, "Given rows (partly in-sample)"),
        (~is_old, VALIDATION),
    ]:
        html = card.report(X[mask], y[mask], period=years[mask])
        assert read_tables(html, "summary")[0].columns[-1] == heading
        assert ("does not validate" in html) == (heading != VALIDATION)
        period_counts = parse_numbers(read_tables(html, "stability")[1]["Count"])
        assert sum(period_counts) == (mask | is_old).sum()


def test_stability_covers_the_development_periods_without_rows(loans):
    X, y, years = loans
    X = X[FEATURES].assign(utilization=X["utilization"] + 0.4 * (years == 2021))
    table = read_tables(bw.Scorecard().fit(X, y, period=years).report(), "stability")[0]
    bands = dict(zip(table["IV of"], table["Stability"], strict=True))
    assert bands == {"bureau_score": "stable", "utilization": "severe", "purpose": "stable"}


def test_sampling_weights_add_no_evidence(loans):
    X, y, _ = loans
    card = bw.Scorecard().fit(X[FEATURES][:4000], y[:4000])
    plain, weighted = (
        card.report(X[4000:], y[4000:], weights=weights) for weights in (None, np.full(4000, 50))
    )
    assert read_tables(weighted, "summary")[0][2:].equals(read_tables(plain, "summary")[0][2:])
    assert read_tables(weighted, "stability")[0].equals(read_tables(plain, "stability")[0])


def test_version_1_card_has_a_report():
    text = (Path(__file__).parents[1] / "saved" / "1" / "scorecard.json").read_text("utf-8")
    summary = read_tables(bw.Scorecard.from_json(text).report(), "summary")[0][DEVELOPMENT]
    assert summary[6] == f"{json.loads(text)['training']['auc']:.4f}"
    assert summary[5] == "\N{EN DASH}"
