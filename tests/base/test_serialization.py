import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import binwright as bw
from binwright.base.serialization import JsonFormat


@dataclass(frozen=True)
class Interval:
    lower: float
    upper: float
    label: str


def rename_start(document):
    return {"lower": document.pop("start"), **document}


def add_label(document):
    return document | {"label": "default"}


FORMAT = JsonFormat("interval", version=3, migrations={1: rename_start, 2: add_label})


def load_interval(version, **fields):
    document = {"format": "binwright.interval", "format_version": version, **fields}
    return FORMAT.load_model(Interval, json.dumps(document))


def test_migrations_run_in_order_from_the_saved_version():
    expected = Interval(1, 2, "default")
    assert load_interval(1, start=1, upper=2) == expected
    assert load_interval(2, lower=1, upper=2) == expected
    assert json.loads(FORMAT.dump_model(expected))["format_version"] == 3


@pytest.mark.parametrize("version", [0, 4, "1", None, True, 1.0])
def test_unknown_version_is_rejected(version):
    with pytest.raises(bw.BinwrightError, match="reads versions up to 3"):
        load_interval(version, lower=1, upper=2, label="a")


@pytest.mark.parametrize(
    ("version", "fields", "message"),
    [
        (1, {"upper": 2}, "not a document of version 1"),
        (2, {"upper": 2}, "lacks the field 'lower'"),
        (2, {"lower": 1, "upper": 2, "width": 1}, "unknown field 'width'"),
        (2, {"lower": "1", "upper": 2}, "interval.lower cannot be"),
    ],
)
def test_damaged_document_is_rejected(version, fields, message):
    with pytest.raises(bw.BinwrightError, match=message):
        load_interval(version, **fields)


@pytest.mark.parametrize("value", ["card.json", Path("card.json"), {"lower": 1}, None])
def test_file_name_or_object_is_rejected_with_the_remedy(value):
    with pytest.raises(bw.BinwrightError, match=r"takes JSON text, got .*read_text"):
        FORMAT.load_model(Interval, value)
