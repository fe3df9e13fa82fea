"""Constructors of PMML elements, which write each number exactly and each text unchanged."""

import math
import re
from collections.abc import Collection, Iterable
from xml.etree.ElementTree import Element

from binwright.base.arrays import Level
from binwright.base.errors import BinwrightError
from binwright.base.numerals import format_exact_number

_INVALID_XML_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Evaluators disagree on the escapes and the whitespace within an Array.
_PLAIN_ARRAY_TEXT = re.compile(r'[^\s"\\]+( [^\s"\\]+)*')


class FieldNames:
    """Allocates field names, which must be unique within a document."""

    def __init__(self, reserved_names: Iterable[str]) -> None:
        self._used_names = set(reserved_names)

    def allocate_name(self, name: str) -> str:
        """Return `name`, followed by as many underscores as make it unique."""
        while name in self._used_names:
            name += "_"
        self._used_names.add(name)
        return name


def build_element(tag: str, /, *children: Element, **attributes: Level) -> Element:
    element = Element(tag, {key: format_value(value) for key, value in attributes.items()})
    element.extend(children)
    return element


def format_value(value: Level) -> str:
    """Return `value` in the lexical form of its XML Schema type."""
    if isinstance(value, str):
        if invalid := _INVALID_XML_CHARACTER.search(value):
            raise BinwrightError(
                f"{value!r} contains the character {invalid[0]!r}, which XML cannot represent; "
                "remove it from the training data and refit"
            )
        return value
    if isinstance(value, int):
        return str(value).lower()
    return format_exact_number(value).upper() if math.isinf(value) else format_exact_number(value)


def build_constant(value: str | float) -> Element:
    constant = build_element("Constant", dataType="string" if isinstance(value, str) else "double")
    constant.text = format_value(value)
    return constant


def build_call(function: str, *arguments: Element | str | float) -> Element:
    """Return an Apply of the built-in `function`; a text or number argument is a constant."""
    expressions = (
        item if isinstance(item, Element) else build_constant(item) for item in arguments
    )
    return build_element("Apply", *expressions, function=function)


def build_reference(field: str) -> Element:
    return build_element("FieldRef", field=field)


def build_comparison(field: str, operator: str, value: Level) -> Element:
    return build_element("SimplePredicate", field=field, operator=operator, value=value)


def combine_predicates(operator: str, predicates: Iterable[Element]) -> Element:
    """Join `predicates` with "and" or "or". Without operands, return the operator's identity."""
    identity = "True" if operator == "and" else "False"
    operands: list[Element] = []
    for predicate in predicates:
        if predicate.get("booleanOperator") == operator:
            operands += predicate
        elif predicate.tag != identity:
            operands.append(predicate)
    if len(operands) < 2:
        return operands[0] if operands else build_element(identity)
    return build_element("CompoundPredicate", *operands, booleanOperator=operator)


def build_membership(field: str, values: Collection[Level], *, negate: bool = False) -> Element:
    """Return the predicate that `field` equals one of `values`, or none of them if `negate`."""
    listed = {value: None for value in values if len(values) > 1 and _is_array_element(value)}
    predicates = [
        build_comparison(field, "notEqual" if negate else "equal", value)
        for value in values
        if value not in listed
    ]
    if listed:
        is_text = isinstance(next(iter(listed)), str)
        array = build_element("Array", type="string" if is_text else "real", n=len(listed))
        array.text = " ".join(
            f'"{text}"' if is_text else text for text in map(format_value, listed)
        )
        operator = "isNotIn" if negate else "isIn"
        predicates.append(
            build_element("SimpleSetPredicate", array, field=field, booleanOperator=operator)
        )
    return combine_predicates("and" if negate else "or", predicates)


def _is_array_element(value: Level) -> bool:
    if isinstance(value, str):
        return _PLAIN_ARRAY_TEXT.fullmatch(value) is not None
    return not isinstance(value, bool) and math.isfinite(value)
