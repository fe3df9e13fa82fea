import numpy as np
import pandas as pd
import pytest

import binwright as bw
from tests.samples import make_three_groups

X, Y = make_three_groups()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0] * 120}, "one class"),
        ({"y": [0, 1, 2] * 40}, "3 classes"),
        ({"y": ["a", "b", "c"] * 40, "event": "a"}, "3 classes"),
        ({"y": ["good", "bad"] * 60}, "'bad', 'good'; name one with `event`"),
        ({"y": ["good", "bad"] * 60, "event": "Bad"}, "'Bad' is not a label"),
        ({"event": [0, 1]}, "one class"),
        ({"y": [None, *Y[1:]]}, "missing .* in 1 rows"),
        ({"x": [], "y": []}, "no rows"),
        ({"x": X[1:]}, "unequal lengths.* 119 .* 120"),
        ({"x": np.zeros((120, 2))}, "expected one column"),
        ({"x": "income"}, "expected a column"),
        ({"x": [[1]] * 120}, "cannot be levels"),
        ({"x": np.ones(120, complex)}, "cannot be levels"),
        ({"x": ["1", "many"] * 60, "kind": "numerical"}, "'many' is not a number"),
        ({"weights": [1] * 119}, "unequal lengths"),
        ({"weights": [-1] + [1] * 119}, "negative in 1 rows"),
        ({"weights": [np.nan] * 2 + [1] * 118}, "missing or infinite in 2 rows"),
        ({"weights": [0] * 120}, "all zero"),
        ({"weights": [1e200] * 120}, "outside the limits of 1e-50 to 1e50"),
        ({"weights": Y}, "no non-events have a weight"),
        ({"period": [None] + [1] * 119}, "missing in 1 rows"),
        ({"max_reversal_z": 0}, "needs `period`"),
        ({"max_bin": 4}, "unknown option 'max_bin'; did you mean 'max_bins'"),
        ({"method": "dplx"}, "did you mean 'dplc'"),
        ({"trend": "increasing"}, "unknown trend"),
        ({"objective": "gini"}, "unknown objective"),
        ({"kind": "number"}, "unknown kind"),
        ({"min_bins": 4, "max_bins": 3}, "contradictory limits: min_bins=4"),
        ({"min_share": 0.5, "max_share": 0.4}, "contradictory limits: min_share=0.5"),
        ({"min_bins": 4, "min_share": 0.3}, "contradictory limits"),
        ({"max_share": 0.3}, "'x': no binning .* max_share=0.3"),
        ({"min_share": 5}, "min_share must be a number from 0 to 1"),
        ({"min_share": np.nan}, "min_share must be"),
        ({"max_bins": 2.5}, "max_bins must be a whole number"),
        ({"max_bins": 101}, "from 1 to 100"),
        ({"candidates": 1001}, "from 2 to 1000"),
        ({"candidates": range(1001)}, "over the limit of 1000"),
        ({"cuts": [2, 1]}, "increasing"),
        ({"cuts": [1, np.inf]}, "finite"),
        ({"cuts": [1], "groups": [[1]]}, "`cuts` are for a numerical"),
        ({"groups": [[1], [2]]}, "leaves out the levels 3"),
        ({"groups": [[1, 2], [2, 3]]}, "2 would be in more than one bin"),
        ({"special": [np.nan]}, "cannot contain a missing value"),
        ({"special": [1], "special_rule": {2: 0}}, "not in `special`"),
        ({"missing_rule": "drop"}, "missing_rule must be"),
        ({"constraints": [len]}, "constraints must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_raises_descriptive_error(arguments, message):
    with pytest.raises(bw.BinwrightError, match=message):
        bw.fit(**({"x": X, "y": Y} | arguments))


def test_level_count_over_limit_raises_column_error():
    with pytest.raises(bw.ColumnError, match="'loan': 100,002 levels are over the limit"):
        bw.fit(pd.Series(range(100_002), name="loan").astype(str), [0, 1] * 50_001)
