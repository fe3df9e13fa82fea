"""Score the PMML of a card with JPMML-Evaluator, and compare every row with Python."""

from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from jpmml_evaluator import make_evaluator
from jpmml_evaluator.py4j import Py4JBackend

import binwright as bw
from tests.programs import JVM_OPTIONS, find_program
from tests.scoring.joint.test_interactions import make_table

pytestmark = pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")

KEEP_ALL = {"min_iv": None, "alpha": None, "drop_wrong_signs": False, "max_bins": 20}
MARKUP_LEVELS = ["<a>&amp;", 'say "no"', "back\\", "it's", "a  b", "a\nb", "]]>", "é", "日本", "NA"]


@pytest.fixture(scope="session")
def evaluate_pmml():
    """Return a function that scores a frame. One JVM serves all tests, on loopback."""
    find_program("java", "openjdk-17-jre-headless")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", JVM_OPTIONS)
        backend = Py4JBackend()

    def evaluate(document, X):
        evaluator = make_evaluator(document.encode(), backend=backend)
        names = [field.name for field in evaluator.getInputFields()]
        rows = X[names or X.columns].astype(object)
        rows = rows.where(rows.notna(), None)
        return evaluator.evaluateAll(rows, nan_as_missing=False, parallelism=1)

    yield evaluate
    backend.gateway.shutdown()


@pytest.fixture
def assert_equal_results(evaluate_pmml):
    def compare(card, X, reason_count=3):
        actual = evaluate_pmml(card.to_pmml(reasons=reason_count), X)
        assert "errors" not in actual, actual["errors"].dropna().iloc[0]
        assert actual["score"].tolist() == card.points(X).tolist()
        expected_probability = card.card_.compute_probability(X)
        np.testing.assert_allclose(actual["probability"], expected_probability, rtol=1e-14)
        for name, expected in card.reasons(X, reason_count).filter(like="reason").items():
            assert actual[name].fillna("").tolist() == expected.astype("str").fillna("").tolist()
        return actual

    return compare


def fit_on_values(values, name="x", **options):
    """Fit a card in which each of `values` has another event rate."""
    x = pd.Series([value for value in values for _ in range(100)], dtype=object).infer_objects()
    y = np.concatenate([np.arange(100) < 10 + 7 * index for index in range(len(values))])
    return bw.Scorecard(**KEEP_ALL | options).fit(pd.DataFrame({name: x}), y)


def make_frame(values, name="x"):
    return pd.DataFrame({name: pd.Series(values, dtype=object)})


def insert_boundary_values(card, X):
    """Return `X` with values on and beside every cut, and with missing and unseen values."""
    X, rng = X.copy(), np.random.default_rng(0)
    layouts = [(name, binning.layout) for name, binning in card.binnings_.items()]
    for term in card.card_.interactions:
        axes = term.binning.layout.first, term.binning.layout.second
        layouts += [(axis.name, axis.layout) for axis in axes]
    for name, layout in layouts:
        values = [None, *layout.special, *["new level"] * layout.is_text]
        for cut in layout.cuts:
            values += cut, np.nextafter(cut, np.inf).item(), np.nextafter(cut, -np.inf).item()
        column = X[name].astype(object).to_numpy(copy=True)
        row_indices = rng.choice(len(X), 2 * len(values), replace=False)
        column[row_indices] = list(islice(cycle(values), len(row_indices)))
        X[name] = pd.Series(column, X.index, object)
    return X


def test_loans(assert_equal_results, card, loans):
    assert_equal_results(card, insert_boundary_values(card, loans[0][:400]), reason_count=12)


@pytest.mark.parametrize("closed", ["right", "left"])
def test_whole_points_with_tied_losses(assert_equal_results, loans, closed):
    card = bw.Scorecard(whole_points=True, pdo=4, closed=closed).fit(*loans[:2])
    X = insert_boundary_values(card, loans[0][:300])
    reasons = card.reasons(X)
    assert (reasons["points_lost_1"] == reasons["points_lost_2"]).any()
    assert assert_equal_results(card, X)["score"].dtype.kind == "i"


@pytest.mark.parametrize("name", ["hmeq", "lending_club"])
def test_public_tables(assert_equal_results, real_table, name):
    table = real_table(name)
    card = bw.Scorecard().fit(table.X[::2], table.y[::2])
    assert_equal_results(card, insert_boundary_values(card, table.X[1:600:2]))


def test_interactions(assert_equal_results):
    card = bw.JointScorecard(interactions=4).fit(*make_table(0, 1))
    assert len(card.card_.interactions) == 2
    actual = assert_equal_results(card, insert_boundary_values(card, make_table(2, 1, 400)[0]))
    assert "c & level" in set(actual["reason_1"])


@pytest.mark.parametrize(
    ("training_values", "options", "new_values"),
    [
        ([1.5, 2.5, -9, None], {"special": [-9]}, [-9.5, -8, np.inf, -np.inf, "2.5", "NaN", ""]),
        ([1.5, 2.5, np.inf, -np.inf], {"special": [np.inf, -np.inf]}, [0.0, None]),
        ([1, 2, "NOHIT", -9], {"special": ["NOHIT", -9]}, [" NOHIT ", "1.5", "-9.0", "null", None]),
        ([1, 2, "NA", None], {"special": ["NA"]}, ["n/a"]),
        ([1, 2, 3, 7], {"kind": "categorical"}, [2.0, "3", 4, None]),
        ([2**53, 2**53 + 1, 5], {"kind": "categorical"}, [2**53 + 2, None]),
        ([False, True, None], {}, []),
        ([False, True], {"kind": "categorical"}, ["true", 0, None]),
        (["No", "Yes"], {}, ["true", "False", "1", "0.0", "yes", None]),
        (["1", "2", "007", "x"], {"kind": "categorical"}, ["1.0", "2.00", "7"]),
        (
            ["own", "rent", "é"],
            {},
            [" own", "own\t", "\u00a0rent", "Own", "e\u0301", "", " ", None],
        ),
        (["own", "rent", "?"], {"special": ["?"]}, [" ? ", "new"]),
        (["low", "mid", "high"], {"kind": "ordinal", "order": ["low", "mid", "high"]}, ["top"]),
        (["a", "b", "c"], {"unseen_rule": "worst"}, ["new", None]),
        (["a", "b", "c"], {"unseen_rule": -0.5}, ["new"]),
        (MARKUP_LEVELS, {}, ["a b", "<a>&", "back", "say no"]),
        (MARKUP_LEVELS, {"max_bins": 2}, ["a b", "<a>&", "back", "say no"]),
    ],
)
def test_value_types(assert_equal_results, training_values, options, new_values):
    card = fit_on_values(training_values, **options)
    assert len(set(card.points(make_frame(training_values)))) > 1
    assert_equal_results(card, make_frame([*training_values, *new_values]))


@pytest.mark.parametrize("rule", ["auto", "neutral"])
def test_pooled_levels(assert_equal_results, rule):
    x = ["a"] * 200 + ["b"] * 200 + [f"rare {index}" for index in range(200)]
    y = np.concatenate([np.arange(200) < count for count in (20, 60, 120)])
    card = bw.Scorecard(unseen_rule=rule, keep="x").fit({"x": x}, y)
    assert card.binnings_["x"].layout.pool
    assert "rare" not in card.to_pmml()
    assert_equal_results(card, make_frame(["a", "b", "rare 3", "new", "", None]))


def test_saved_missing_codes(assert_equal_results):
    card = fit_on_values([1.5, 2.5, None])
    (term,) = card.card_.features
    binning = replace(term.binning, layout=term.binning.layout.add_missing_codes(["-1", "unknown"]))
    card.card_ = replace(card.card_, features=(replace(term, binning=binning),))
    assert_equal_results(card, make_frame([1.5, 2.5, -1, "unknown", -2, None]))


def test_card_of_format_version_1_matches_levels_exactly(assert_equal_results, loans):
    card = bw.Scorecard.from_json(
        (Path(__file__).parents[1] / "saved/1/scorecard.json").read_text()
    )
    columns = {}
    for name, binning in card.binnings_.items():
        levels = [level for group in binning.groups for level in group]
        padded_levels = [f"{level} " for level in levels if binning.layout.is_text]
        columns[name] = list(islice(cycle([*binning.cuts, *levels, *padded_levels, None]), 40))
    assert_equal_results(card, pd.DataFrame(columns, dtype=object))


def test_values_that_python_rejects_get_no_score(evaluate_pmml):
    for card, values in (
        (fit_on_values(["a", "b"], unseen_rule="error"), ["a", "new"]),
        (fit_on_values([1.5, 2.5]), [1.5, "text"]),
        (fit_on_values([1.5, 2.5, "NOHIT"], special=["NOHIT"]), [1.5, "text"]),
    ):
        actual = evaluate_pmml(card.to_pmml(), make_frame(values))
        assert actual["errors"].notna().tolist() == actual["score"].isna().tolist() == [False, True]


@pytest.mark.parametrize("name", ['<b a="1">&x;\n', "constant", "predicted_score", "x y"])
def test_feature_name_stays_text(assert_equal_results, name):
    card = fit_on_values(["a", "b"], name)
    assert name in set(assert_equal_results(card, make_frame(["a", "b"], name))["reason_1"])


def test_output_is_renamed_if_a_feature_has_its_name(evaluate_pmml):
    card, X = fit_on_values([1, 2], "score"), make_frame([1, 2], "score")
    assert evaluate_pmml(card.to_pmml(), X)["score_"].tolist() == card.points(X).tolist()


def test_card_without_features(assert_equal_results):
    card = bw.Scorecard().fit({"x": [1, 1, 2, 2] * 20}, [0, 1] * 40)
    assert_equal_results(card, make_frame([1, 2]))


def test_character_that_xml_cannot_represent_is_an_error():
    with pytest.raises(bw.BinwrightError, match="XML cannot represent"):
        fit_on_values(["a", "b\x01"]).to_pmml()


def test_command_writes_the_same_document(run, card):
    Path("card.json").write_text(card.to_json())
    run("pmml card.json --reasons 2 --out card.pmml")
    assert Path("card.pmml").read_text() == card.to_pmml(reasons=2)
    assert ElementTree.fromstring(run("pmml card.json").out).get("version") == "4.4"


def test_grades_equal_python_on_the_cutoffs(assert_equal_results, loans):
    X, y, _ = loans
    card = bw.Scorecard(whole_points=True).fit(X, y)
    card = card.attach_grades(card.fit_grades(X, y, max_grades=4, labels=["<A>", "B&", " C ", "7"]))
    assert np.isin(card.points(X[:300]), card.grades_.cutoffs).any()
    assert assert_equal_results(card, X[:300])["grade"].tolist() == list(
        card.assign_grades(X[:300])
    )
