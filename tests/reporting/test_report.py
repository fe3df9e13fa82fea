"""Test the HTML report in Chromium."""

import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

import binwright as bw
from tests.samples import make_rows, make_three_groups


@pytest.fixture
def open_report(browser, tmp_path):
    """Open HTML from a file, and check that the page makes no requests and logs no messages."""
    page, browser_messages, path = browser.new_page(), [], tmp_path / "report.html"
    page.on(
        "request",
        lambda request: request.url == path.as_uri() or browser_messages.append(request.url),
    )
    page.on("console", lambda message: browser_messages.append(message.text))

    def open_html(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_html
    page.close()
    assert [message for message in browser_messages if not message.startswith("data:")] == []


def read_table_cells(page, selector):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{selector} tbody tr").evaluate_all(script)


@pytest.fixture(scope="module")
def drifted_loans(loans):
    X, y, years = loans
    X = X.assign(utilization=X["utilization"] + 0.3 * (years == 2024))
    X.loc[:2, "purpose"] = "boat"
    return X, y, years


@pytest.fixture(scope="module")
def html(card, drifted_loans):
    X, y, years = drifted_loans
    return card.report(X, y, period=years)


def test_feature_and_points_tables_match_the_card(open_report, html, card):
    page = open_report(html)
    assert card.dropped_ and dict(read_table_cells(page, "#dropped")) == card.dropped_
    feature_rows = read_table_cells(page, "#kept")[:-1]
    assert [row[0] for row in feature_rows] == list(card.binnings_)
    slopes = card.coefficients_["coefficient"][1:].tolist()
    assert [float(row[3]) for row in feature_rows] == pytest.approx(slopes, abs=5e-5)
    displayed_rows = read_table_cells(page, "#bins")
    assert [row[1] for row in displayed_rows] == card.table_["bin"].tolist()
    assert [float(row[-1]) for row in displayed_rows] == pytest.approx(
        card.table_["points"].tolist(), abs=0.005
    )
    assert page.locator("img").count() == 2 * len(feature_rows) + 5
    for row, binning in zip(feature_rows, card.binnings_.values(), strict=True):
        assert row[-2] == ("no bound" if binning.gap is None else f"{binning.gap:.2%}")


def test_stability_and_monitoring_sections_report_drift(open_report, html):
    page = open_report(html)
    stability_bands = {row[0]: row[-1] for row in read_table_cells(page, "#kept")[:-1]}
    assert stability_bands.pop("utilization") == "severe"
    assert set(stability_bands.values()) <= {"stable", "mild"}
    monitoring = read_table_cells(page, "#monitoring")
    assert ["purpose", "boat", "3"] in monitoring
    assert [row[4] for row in monitoring if row[:2] == ["2024", "utilization"]] == ["major"]


def test_calibration_matches_an_independent_calculation(open_report, html, card, drifted_loans):
    X, y, _ = drifted_loans
    bands, probabilities = (
        card.card_.score_bands.transform(card.points(X), "bin"),
        card.predict_proba(X)[:, 1],
    )
    displayed_rows = read_table_cells(open_report(html), "#performance")
    assert len(displayed_rows) == 10
    for label, row in zip(card.card_.score_bands.layout.labels, displayed_rows, strict=False):
        rates = row[-4:]
        events = y[bands == label]
        interval = proportion_confint(events.sum(), len(events), method="wilson")
        expected = events.mean(), *interval, probabilities[bands == label].mean()
        assert [float(rate[:-1]) / 100 for rate in rates] == pytest.approx(expected, abs=6e-5)


@pytest.mark.parametrize("width", [375, 1280])
def test_page_fits_the_viewport_and_links_resolve(open_report, html, width):
    page = open_report(html)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")


def test_user_text_is_escaped(open_report):
    name, title = '<b>rate</b> & "term"', "</title><i>Q1</i> {{ 1 + 1 }}"
    levels = "<u>low</u>", "$a^$ &amp;", "日本語"
    x, y = make_three_groups(levels)
    card = bw.Scorecard().fit({name: x, "<s>gone</s>": [1] * 120}, y)
    new_rows = {name: ["<em>new</em>", *x[1:]]}
    page = open_report(card.report(new_rows, y, period=["<q>1", "<q>2"] * 60, title=title))
    assert page.locator("b, i, u, s, em, q, script").count() == 0
    assert page.title() == title
    text = page.locator("body").inner_text()
    assert all(
        fragment in text for fragment in (name, *levels, "<s>gone</s>", "<em>new</em>", "<q>2")
    )


@pytest.mark.parametrize(
    "argument_names",
    [(), ("X",), ("X", "y"), ("X", "period"), ("X", "y", "period", "weights")],
    ids=lambda argument_names: "+".join(argument_names) or "card alone",
)
def test_sections_depend_on_the_supplied_arguments(open_report, argument_names):
    x, y = make_three_groups("abc")
    card = bw.Scorecard(whole_points=True).fit({"x": x}, y)
    data = {"X": {"x": x}, "y": y, "period": [1, 2] * 60, "weights": np.arange(120) % 5 / 2}
    page = open_report(card.report(**{name: data[name] for name in argument_names}))
    assert read_table_cells(page, "#kept")[0][-1] == (
        "stable" if "period" in argument_names else "untested"
    )
    assert ("AUC" in page.locator("#monitoring").inner_text()) == ("y" in argument_names)
    assert ("optimistic" in page.locator("#performance").inner_text()) == (
        "y" not in argument_names
    )
    assert "nan" not in page.locator("body").inner_text().split()


@pytest.mark.filterwarnings("ignore:no feature was selected")
def test_report_without_features_shows_the_constant_score(open_report):
    x, y = make_rows((7, 120, 40))
    page = open_report(bw.Scorecard().fit({"x": x}, y).report({"x": x}, y, period=[1, 2] * 60))
    assert "every row scores 507.12" in page.locator("#bins").inner_text()


def test_stability_covers_the_development_rows(open_report):
    x, y = make_three_groups()
    page = open_report(
        bw.Scorecard().fit({"x": x}, y).report({"x": [2] * 120}, y, period=[1, 2] * 60)
    )
    assert read_table_cells(page, "#kept")[0][-1] == "severe"


def test_large_group_lists_every_level(open_report):
    towns = [f"town {number}" for number in range(60)]
    x, y = make_rows(*((town, 10, 1) for town in towns), ("city", 200, 100))
    page = open_report(bw.Scorecard().fit({"x": x}, y).report())
    assert sorted(page.locator("details li").all_text_contents()) == sorted(towns)


def test_report_is_deterministic(tmp_path):
    x, y = make_three_groups()
    card = bw.Scorecard().fit({"x": x}, y)
    card.report({"x": x}, y, path=tmp_path / "first.html")
    assert (tmp_path / "first.html").read_text("utf-8") == card.report({"x": x}, y)


def test_report_rejects_y_without_x(card):
    with pytest.raises(bw.BinwrightError, match="need the table"):
        card.report(y=[0, 1])
