"""The division of a recipe's table into development and validation rows."""

from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow.compute as pc

from binwright.base.arrays import Bools
from binwright.base.errors import BinwrightError, format_values
from binwright.cli.labels import select_present_labels
from binwright.cli.loading import OpenedTable
from binwright.cli.recipe.schema import SplitSection
from binwright.cli.role_columns import read_cluster_column, read_period_column
from binwright.core.periods import have_chronological_order, read_periods


def split_table(
    opened: OpenedTable, is_event: Bools, split: SplitSection
) -> tuple[OpenedTable, OpenedTable]:
    """Return the development and the validation rows, each with the rule that selected it."""
    if split.holdout is not None:
        is_validation = _draw_holdout(opened, is_event, split.holdout, split.seed)
        unit = "rows" if opened.table.cluster is None else "clusters"
        holdout = f"a random {split.holdout * 100:g}% of the {unit}, with seed {split.seed}"
        selections = f"all but {holdout}", holdout
    else:
        is_validation = _match_later_rows(opened, split.out_of_time)
        name, start = opened.periods and opened.periods.period, split.out_of_time
        selections = f"{name} before {start}", f"{name} from {start}"
    parts = []
    for mask, selection in zip((~is_validation, is_validation), selections, strict=True):
        event_count, row_count = int(is_event[mask].sum()), int(mask.sum())
        if event_count in {0, row_count}:
            raise BinwrightError(
                f"each side of the split needs events and non-events, but the {row_count:,} rows "
                f"that are {selection} have {event_count:,} events; change [split]"
            )
        source = opened.source.select_rows(mask)
        labels = select_present_labels(source, opened.table.target, opened.table.labels)
        table = replace(opened.table, labels=replace(labels, exclude=opened.table.labels.exclude))
        parts.append(replace(opened, source=source, table=table, selection=selection))
    return parts[0], parts[1]


def _draw_holdout(opened: OpenedTable, is_event: Bools, share: float, seed: int) -> Bools:
    """Draw `share` of the clusters or rows with an event, and `share` of those without."""
    clusters = read_cluster_column(opened.source, opened.table.cluster)
    unit_indices = np.arange(len(is_event)) if clusters is None else np.asarray(clusters)
    has_event = np.bincount(unit_indices, is_event) > 0
    rng, is_drawn = np.random.default_rng(seed), np.zeros(len(has_event), bool)
    for stratum in np.flatnonzero(~has_event), np.flatnonzero(has_event):
        is_drawn[rng.permutation(stratum)[: round(share * len(stratum))]] = True
    return is_drawn[unit_indices]


def _match_later_rows(opened: OpenedTable, start: date | str | None) -> Bools:
    """Return True for the rows on or after `start`, which is a date or a period label."""
    source, name = opened.source, str(opened.periods and opened.periods.period)
    codes, labels = read_periods(read_period_column(source, opened.periods))
    texts = list(map(str, labels))
    if str(start) in texts:
        if not (source.read_order(name) or have_chronological_order(labels)):
            raise BinwrightError(
                f"split.out_of_time needs periods in time order, but that of {name!r} "
                f"({format_values(texts)}) is unknown; use dates or labels such as 2024Q1"
            )
        return np.asarray(codes >= texts.index(str(start)))
    try:
        start_date = date.fromisoformat(str(start))
    except ValueError:
        raise BinwrightError(
            f"split.out_of_time must be a date such as 2024-01-31 or a period of {name!r} "
            f"({format_values(texts, 30)}), got {start!r}"
        ) from None
    dates = source.read_dates(name)
    limits = pc.min_max(dates).as_py()
    if not limits["min"] < start_date <= limits["max"]:
        raise BinwrightError(
            f"split.out_of_time must lie within the dates of {name!r}, after {limits['min']} and "
            f"up to {limits['max']}, got {start_date}"
        )
    return np.asarray(pc.greater_equal(dates, start_date))
