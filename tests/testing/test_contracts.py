import numpy as np
import pytest

import binwright as bw
from binwright import testing
from binwright.core.registry import resolve_method

METHODS = bw.methods().set_index("name")["kinds"]


@pytest.mark.parametrize("method", METHODS.index)
def test_contracts_hold_on_drawn_samples(method):
    testing.check_method(method, examples=25, target_type="binary")


@pytest.mark.parametrize("target_type", ["continuous", "multiclass"])
@pytest.mark.parametrize("method", METHODS.index)
def test_contracts_hold_for_other_targets(method, target_type):
    if target_type in resolve_method(method).capabilities.targets:
        testing.check_method(method, examples=10, target_type=target_type)
    else:
        with pytest.raises(bw.BinwrightError, match="target_type"):
            testing.check_method(method, target_type=target_type)


@pytest.mark.parametrize("method", METHODS.index)
def test_contracts_hold_on_a_loan_table(method):
    loans = bw.demo_loans(rows=1500)
    y = (loans.pop("outcome") == "Default").to_numpy(int)
    numbers, levels = loans.select_dtypes("number"), loans.select_dtypes(["str", "category"])
    columns = {"numerical": numbers[numbers.nunique().idxmax()], "categorical": levels.iloc[:, -1]}
    for kind in METHODS[method].split(", "):
        sample = testing.Sample(np.asarray(columns[kind]), y)
        assert testing.check_contracts(method, sample, trend="monotone", max_bins=4).kind == kind
