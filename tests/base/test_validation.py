from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pytest

import binwright as bw
from binwright.base.validation import Bounds, check_fields


@dataclass
class Settings:
    depth: Annotated[int, Bounds(1, 5)] = 1
    share: Annotated[float | Literal["auto"] | None, Bounds(0, 1)] = None
    offset: float = 0.0
    verbose: bool = False
    names: tuple[str, ...] = ()


@pytest.mark.parametrize("share", [None, "auto", 0, np.float32(0.5)])
def test_each_member_of_a_union_is_accepted(share):
    assert check_fields(Settings(share=share)) is None


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"depth": 6}, "depth must be a whole number from 1 to 5, not 6"),
        ({"depth": 2.0}, "depth must be a whole number"),
        ({"depth": True}, "depth must be a whole number"),
        ({"depth": None}, "depth must be a whole number"),
        ({"share": "atuo"}, "did you mean 'auto'"),
        ({"share": np.nan}, "share must be a number from 0 to 1"),
        ({"offset": "1"}, "offset must be a number, not '1'"),
        ({"verbose": 1}, "verbose must be True or False"),
    ],
)
def test_invalid_field_is_named_with_its_expected_values(values, message):
    with pytest.raises(bw.BinwrightError, match=message):
        check_fields(Settings(**values))
