"""Convert parameters that list numbers or levels to tuples of plain Python values."""

import math
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from binwright.base.arrays import Level
from binwright.base.errors import BinwrightError
from binwright.inputs.levels import convert_to_level


def parse_items(values: Any) -> tuple[Any, ...]:
    """Return the items of a collection, or a scalar as one item; None has no items."""
    if isinstance(values, set | frozenset):
        return tuple(sorted(values, key=str))
    if isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping):
        return tuple(values)
    return () if values is None else (values,)


def parse_level_list(name: str, values: Any) -> tuple[Level, ...]:
    try:
        levels = [convert_to_level(value) for value in parse_items(values)]
    except TypeError as error:
        raise BinwrightError(f"{name} must list values: {error}") from error
    if None in levels:
        raise BinwrightError(f"{name} cannot contain a missing value; use `missing_rule`")
    return tuple(level for level in levels if level is not None)


def parse_number_list(name: str, values: Any, max_count: float = math.inf) -> tuple[float, ...]:
    items = parse_items(values)
    if len(items) > max_count:
        raise BinwrightError(f"{len(items)} {name} are over the limit of {max_count}")
    if not all(isinstance(item, Real) and math.isfinite(item) for item in items):
        raise BinwrightError(f"{name} must be a list of finite numbers, not {values!r}")
    return tuple(float(str(item) if isinstance(item, np.float32) else item) for item in items)
