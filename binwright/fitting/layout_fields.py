"""Convert cuts on the axis of `Counts` to the `cuts` or `groups` that users see."""

from collections.abc import Mapping, Sequence
from typing import Any

from binwright.base.arrays import Floats, Level
from binwright.core.counts import Counts, OrdinalCounts
from binwright.core.layout import Layout
from binwright.core.pool import remove_pooled_levels
from binwright.fitting.cut_rounding import round_cuts
from binwright.fitting.options import ValidatedOptions
from binwright.inputs.text.conventions import TextFormat


def build_layout_fields(
    counts: Counts[Any], cuts: Floats, closed: str, original_cells: Sequence[tuple[Level, ...]]
) -> dict[str, Any]:
    """Return fields of `Layout`. `original_cells` is `Counts.levels` before any regrouping."""
    if isinstance(counts, OrdinalCounts):
        return {"groups": counts.convert_cuts_to_levels(cuts), "ordered": True}
    if counts.kind == "numerical":
        return {"cuts": round_cuts(counts, cuts, closed)}
    groups = map(counts.get_levels, counts.convert_cuts_to_groups(cuts))
    named_groups, pool = remove_pooled_levels(original_cells, filter(None, groups))
    return {"groups": named_groups, "pool": pool}


def build_layout(
    counts: Counts[Any],
    layout_fields: Mapping[str, Any],
    options: ValidatedOptions,
    joined: tuple[int | None, ...],
) -> Layout:
    """Return the layout of the column `counts`, with the `cuts` or `groups` in `layout_fields`."""
    return Layout(
        "categorical" if "groups" in layout_fields else "numerical",
        special=counts.special,
        joined=joined,
        closed=options.closed,
        text_format=TextFormat(counts.decimal),
        unseen_rule=options.unseen_rule,
        **layout_fields,
    )
