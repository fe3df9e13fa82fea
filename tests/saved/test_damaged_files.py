import json

import numpy as np
import pytest

import binwright as bw
from tests.cases import CASES
from tests.samples import make_three_groups

X, Y = make_three_groups()


def generate_corruptions(node):
    """Mutate `node` in place, yielding after each value is removed or given another type."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in list(keys):
        original = node[key]
        for invalid_value in [{"a": 1}], float("nan"):
            node[key] = invalid_value
            yield
        node[key] = original
        yield from generate_corruptions(original)
        if isinstance(node, dict):
            del node[key]
            yield
            node[key] = original


@pytest.mark.parametrize("name", ["special and missing", "unseen level"])
def test_from_json_rejects_each_corrupted_value(name):
    document = json.loads(CASES[name].fit().to_json())
    for _ in generate_corruptions(document):
        with pytest.raises(bw.BinwrightError, match="saved binning"):
            bw.Binning.from_json(json.dumps(document))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text[:-20], "not valid JSON"),
        (lambda text: "[]", "not a saved binning"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "version 3"),
        (lambda text: text.replace("   1.0,\n   2.0", "2, 1"), "increasing"),
        (lambda text: text.replace("   1.0,\n   2.0", "1"), "do not match its 3 bins"),
        (lambda text: text.replace("36.0", "35.0"), "do not add up"),
    ],
)
def test_from_json_rejects_inconsistent_document(corrupt, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.Binning.from_json(corrupt(bw.fit(X, Y).to_json()))


def test_infinite_special_value_round_trips_through_strict_json():
    binning = bw.fit(*make_three_groups((1, 2, np.inf)), special=[np.inf])
    assert "Infinity" not in binning.to_json()
    assert bw.Binning.from_json(binning.to_json()).transform([np.inf], "bin") == ["special inf"]
