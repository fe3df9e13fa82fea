"""The bins of a layout as PMML predicates. They are disjoint, so their order does not matter."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element

from binwright.core.layout import UNSEEN, Layout
from binwright.core.layout_2d import Layout2D
from binwright.core.level_tables import build_level_table, build_spelling_table, build_text_table
from binwright.inputs.text.matching import normalize_text
from binwright.reporting.pmml.elements import (
    build_comparison,
    build_element,
    build_membership,
    combine_predicates,
)
from binwright.reporting.pmml.fields import FeatureFields

# A field name, and the bin index of each listed value of that field.
type Lookup = tuple[str, Mapping[Any, int]]

_EDGE_OPERATORS = {"right": ("greaterThan", "lessOrEqual"), "left": ("greaterOrEqual", "lessThan")}


def build_bin_predicate(
    layout: Layout, fields: FeatureFields, bin_indices: Iterable[int]
) -> Element:
    """Return the predicate that a value is in one of these bins, which may include `UNSEEN`."""
    lookups = list(_generate_lookups(layout, fields))
    cases = (
        case for index in bin_indices for case in _generate_cases(layout, fields, lookups, index)
    )
    return combine_predicates("or", cases)


def build_bin_predicate_2d(
    layout: Layout2D, fields: Mapping[str, FeatureFields], bin_index: int
) -> Element:
    """Return the predicate that a pair of values is in the bin `bin_index`."""
    axes = layout.first, layout.second

    def combine_axes(operator: str, block: Iterable[Iterable[int]]) -> Element:
        predicates = (
            build_bin_predicate(axis.layout, fields[axis.name], indices)
            for axis, indices in zip(axes, block, strict=True)
        )
        return combine_predicates(operator, predicates)

    if bin_index == UNSEEN:
        return combine_axes("or", ([UNSEEN], [UNSEEN]))
    blocks = layout.find_blocks(bin_index)
    return combine_predicates("or", (combine_axes("and", block) for block in blocks))


def _generate_lookups(layout: Layout, fields: FeatureFields) -> Iterator[Lookup]:
    """Yield the tables of named values, by descending precedence."""
    if not layout.is_text:
        levels = build_level_table(layout)
        if codes := {text: levels.pop(level) for level, text in fields.codes.items()}:
            yield fields.trimmed_name, codes
        convert = bool if fields.is_boolean else float
        yield fields.number_name, {convert(level): index for level, index in levels.items()}
    elif layout.text_format.exact_levels:
        yield fields.name, build_text_table(layout)
    else:
        spellings, texts = build_spelling_table(layout), build_text_table(layout).items()
        # An exact match matters only if two levels have one spelling.
        yield (
            fields.name,
            {text: index for text, index in texts if spellings[normalize_text(text)] != index},
        )
        yield fields.trimmed_name, spellings


def _generate_cases(
    layout: Layout, fields: FeatureFields, lookups: Iterable[Lookup], bin_index: int
) -> Iterator[Element]:
    """Yield the alternatives of a bin: missing, named values, and an interval or other levels."""
    if bin_index == layout.reserved_bin_indices[-1]:
        yield build_element("SimplePredicate", field=fields.name, operator="isMissing")
    exclusions: list[Element] = []
    for name, table in lookups:
        if values := [value for value, index in table.items() if index == bin_index]:
            yield combine_predicates("and", [*exclusions, build_membership(name, values)])
        other_values = [value for value, index in table.items() if index != bin_index]
        exclusions.append(build_membership(name, other_values, negate=True))
    if layout.kind == "numerical":
        if not 0 <= bin_index <= len(layout.cuts):
            return
        edges = (None, *layout.cuts, None)[bin_index : bin_index + 2]
        conditions = [
            build_comparison(fields.number_name, operator, edge)
            for operator, edge in zip(_EDGE_OPERATORS[layout.closed], edges, strict=True)
            if edge is not None
        ]
    elif bin_index == layout.unseen_index:
        conditions = []
    else:
        return
    is_present = build_element("SimplePredicate", field=fields.name, operator="isNotMissing")
    yield combine_predicates("and", [*(conditions or [is_present]), *exclusions])
