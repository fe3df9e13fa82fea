"""Detection of pandas inputs that positional pairing would misalign."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from binwright.base.errors import BinwrightError


def check_row_order(**inputs: Any) -> None:
    """Raise if two of `inputs` have the same pandas index labels in a different order."""
    indexes: dict[str, pd.Index[Any]] = {}
    for parameter, value in inputs.items():
        items = value.items() if isinstance(value, Mapping) else [(None, value)]
        for key, item in items:
            if not isinstance(item, pd.Series | pd.DataFrame):
                continue
            name = parameter if key is None else f"{parameter}[{key!r}]"
            if any(item.index.equals(index) for index in indexes.values()):
                continue
            for other_name, index in indexes.items():
                if _have_same_labels(index, item.index):
                    raise BinwrightError(
                        f"{other_name} and {name} have the same index labels in a different "
                        f"order, but rows are paired by position; pass {name}.loc[{other_name}"
                        f".index] to pair them by label, or {name}.to_numpy() if the order is right"
                    )
            indexes[name] = item.index


def _have_same_labels(first: pd.Index[Any], second: pd.Index[Any]) -> bool:
    if len(first) != len(second) or first.nlevels != second.nlevels:
        return False
    return bool(first.isin(second).all() and second.isin(first).all())
