"""Checks of parameter values, driven by their annotations."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from types import NoneType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from binwright.base.errors import BinwrightError, make_unknown_name_error


@dataclass(frozen=True)
class Bounds:
    """The closed range of a numeric field, as in `Annotated[int, Bounds(1, 100)]`."""

    minimum: float = -math.inf
    maximum: float = math.inf


@dataclass(frozen=True)
class _FieldType:
    """The values that an annotation admits."""

    scalar_types: frozenset[type]
    literals: tuple[str, ...]
    bounds: Bounds


def check_fields(instance: object) -> None:
    """Check every annotated field of a dataclass instance; see `check_values`."""
    dataclass_type: type = type(instance)
    check_values(
        dataclass_type, {name: getattr(instance, name) for name in _get_field_types(dataclass_type)}
    )


def check_values(dataclass_type: type, values: Mapping[str, Any]) -> None:
    """Check `values` against the annotations of same-named fields of `dataclass_type`.

    It covers fields whose type is a union of `int`, `float`, `bool`, `None` and literal strings,
    with optional `Bounds`. The caller checks fields of any other type.
    """
    field_types = _get_field_types(dataclass_type)
    for name, value in values.items():
        if (field_type := field_types.get(name)) is not None:
            _check_value(name, value, field_type)


def check_number(
    name: str, value: Any, number_type: type, minimum: float, maximum: float = math.inf
) -> None:
    """Raise unless `value` is a `number_type` (`Integral` or `Real`) in the closed range."""
    is_number = isinstance(value, number_type) and not isinstance(value, bool)
    if not (is_number and minimum <= value <= maximum):
        expected = "a whole number" if number_type is Integral else "a number"
        if maximum < math.inf:
            expected += f" from {minimum:g} to {maximum:g}"
        elif minimum > -math.inf:
            expected += f" of at least {minimum:g}"
        raise BinwrightError(f"{name} must be {expected}, not {value!r}")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise BinwrightError(f"{name} must be True or False, not {value!r}")


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        raise make_unknown_name_error(name, value, choices)


def check_equal_lengths(row_counts: Mapping[str, int]) -> None:
    """Raise unless all row counts are equal. Each key describes an input, as in "the target"."""
    first_inputs: dict[int, str] = {}
    for name, row_count in row_counts.items():
        first_inputs.setdefault(row_count, name)
    if len(first_inputs) > 1:
        lengths = ", ".join(f"{name} has {count:,} rows" for count, name in first_inputs.items())
        raise BinwrightError(f"unequal lengths: {lengths}; pass one value for each row")


def _check_value(name: str, value: Any, expected: _FieldType) -> None:
    if value is None and NoneType in expected.scalar_types:
        return
    is_numeric = not expected.scalar_types.isdisjoint({int, float})
    if expected.literals and (isinstance(value, str) or not is_numeric):
        check_choice(name, value, expected.literals)
    elif is_numeric:
        number_type = Real if float in expected.scalar_types else Integral
        check_number(name, value, number_type, expected.bounds.minimum, expected.bounds.maximum)
    else:
        check_flag(name, value)


@cache
def _get_field_types(dataclass_type: type) -> dict[str, _FieldType]:
    field_types = {}
    for name, annotation in get_type_hints(dataclass_type, include_extras=True).items():
        members = _flatten_annotation(annotation)
        scalar_types = frozenset(member for member in members if isinstance(member, type))
        literals = tuple(member for member in members if isinstance(member, str))
        bounds = [member for member in members if isinstance(member, Bounds)]
        is_simple = all(isinstance(member, type | str | Bounds) for member in members)
        if is_simple and scalar_types <= {int, float, bool, NoneType}:
            field_types[name] = _FieldType(scalar_types, literals, next(iter(bounds), Bounds()))
    return field_types


def _flatten_annotation(annotation: Any) -> list[Any]:
    """List the types, literal values and metadata in an annotation."""
    if isinstance(annotation, TypeAliasType):
        return _flatten_annotation(annotation.__value__)
    if get_origin(annotation) in (Annotated, Literal, Union):
        return [member for part in get_args(annotation) for member in _flatten_annotation(part)]
    return [annotation]
