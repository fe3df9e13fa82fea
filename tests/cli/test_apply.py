from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import binwright as bw
from binwright.results.table import BinnedTable

WRITERS = {
    "t.csv": lambda table, name: table.to_csv(name, index=False),
    "t.csv.gz": lambda table, name: table.to_csv(name, index=False, sep=";", decimal=","),
    "t.parquet": lambda table, name: table.to_parquet(name),
    "t.xlsx": lambda table, name: table.to_excel(name, index=False),
}


def test_bins_fitted_on_any_format_apply_to_any_other(run):
    table = bw.demo_loans(400)[["income", "utilization", "housing", "late_payments", "outcome"]]
    table["code"] = table["housing"].map({"rent": "007", "own": "7", "mortgage": "010"})
    table["branch"] = table["housing"].map({"rent": 1, "own": 2, "mortgage": 30})
    table["is_late"] = (table["late_payments"] > 0).astype("boolean").mask(table["income"].isna())
    for name, write in WRITERS.items():
        write(table, name)
        run(f"fit {name} --target outcome --event Default --categorical branch --out {name}.json")
    # The saved bins differ only in the decimal mark of their file.
    [text] = {Path(f"{name}.json").read_text().replace('"comma"', "null") for name in WRITERS}
    expected = pd.DataFrame(BinnedTable.from_json(text).transform(table))
    assert expected.shape == (400, 7)
    assert (expected.nunique() > 1).all()
    for name, out in product(WRITERS, ["woe.parquet", "woe.csv"]):
        assert run(f"apply t.csv.json {name} --out {out}").err == ""
        actual = pd.read_csv(out) if "csv" in out else pd.read_parquet(out)
        pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.fixture
def fitted_binnings(run, loans_csv):
    run("fit loans.csv --target outcome --event Default --feature age,purpose --out bins.json")
    return BinnedTable.from_json(Path("bins.json").read_text()).binnings


def test_row_order_and_ids_are_preserved_and_unseen_values_warn(run, fitted_binnings):
    ids = ["007", "12345678901234567890", "1e5", "1.10"]
    rows = zip(ids, ["30", "", "70", "45"], ["car", "yacht", "yacht ", " car"], strict=True)
    Path("new.csv").write_text("id,Age,purpose\n" + "\n".join(map(",".join, rows)))
    result = run("apply bins.json new.csv --keep id,purpose --output index --out out.csv")
    out = pd.read_csv("out.csv", dtype={"id": str})
    car = fitted_binnings["purpose"].transform(["car"], "index")[0]
    assert list(out) == ["id", "purpose", "age", "purpose_index"]
    assert out["id"].tolist() == ids
    assert (
        out["age"].tolist()
        == fitted_binnings["age"].transform([30, np.nan, 70, 45], "index").tolist()
    )
    assert out["purpose_index"].tolist() == [car, -1, -1, car]
    assert "'yacht', 'yacht ', have WoE 0 in 2 rows" in result.err
    assert "'age': missing values, of which fitting saw none, have WoE 0 in 1 row" in result.err


def test_bin_output_with_dropped_feature(run, fitted_binnings):
    Path("new.csv").write_text("age\n30\n")
    run("apply bins.json new.csv --drop purpose --output bin --out out.xlsx")
    labels = fitted_binnings["age"].transform([30], "bin").tolist()
    assert pd.read_excel("out.xlsx", engine="openpyxl").to_dict("list") == {"age": labels}


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("age\n30\n", "bins.json new.csv --out out.csv", "lacks the fitted columns 'purpose'"),
        ("age,purpose\nold,car\n", "bins.json new.csv --out out.csv", "'old' (data row 1)"),
        ('{"format": ', "new.csv loans.csv --out out.csv", "not valid JSON"),
        ("", "absent.json loans.csv --out out.csv", "cannot read absent.json"),
        ("", "bins.json loans.csv --out ./loans.csv", "would overwrite"),
        ("", "bins.json loans.csv --out out.json", "must be .csv"),
    ],
)
def test_failure_preserves_existing_output(run, fitted_binnings, text, arguments, message):
    Path("new.csv").write_text(text)
    Path("out.csv").write_text("old")
    [line] = run(f"apply {arguments}", fails=True).err.splitlines()
    assert message in line
    assert Path("out.csv").read_text() == "old"
