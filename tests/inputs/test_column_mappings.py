"""A mapping of Series whose rows are in different orders is refused wherever it is read."""

import pytest

import binwright as bw


def test_misaligned_series_are_refused():
    loans = bw.demo_loans(2000)
    X, y = loans[["bureau_score", "utilization"]], loans["outcome"] == "Default"
    misaligned = {"bureau_score": X["bureau_score"].sort_values(), "utilization": X["utilization"]}
    for read_table in (
        bw.Scorecard().fit(X, y).points,
        bw.WoEBinner().fit(X, y).transform,
        lambda table: bw.obwoe(table | {"y": y}, "y"),
    ):
        with pytest.raises(bw.BinwrightError, match="in a different order"):
            read_table(misaligned)
