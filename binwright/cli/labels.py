"""The target labels of each class, and the removal of rows whose label is excluded."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from binwright.base.errors import BinwrightError, format_values
from binwright.cli.options import LabelOptions
from binwright.console.output import format_count, print_line
from binwright.inputs.labels import casefold_label, resolve_event_keys

if TYPE_CHECKING:
    from binwright.files.reading.source import TableSource

_MAX_PRINTED_LABELS = 20


@dataclass(frozen=True)
class LabelCounts:
    """The row count of each label of a binary target, by class."""

    events: dict[str, int]
    non_events: dict[str, int]
    excluded: dict[str, int]

    @classmethod
    def from_counts(
        cls, target: str, row_counts: Mapping[str, int], labels: LabelOptions
    ) -> LabelCounts:
        """Classify the labels in `row_counts`, under the most frequent spelling of each."""
        spellings, merged = choose_spellings(row_counts), Counter[str]()
        for label, count in row_counts.items():
            merged[spellings[casefold_label(label)]] += count
        excluded_keys = set(map(casefold_label, labels.exclude or ()))
        event_keys = resolve_event_keys(
            target,
            [label for key, label in spellings.items() if key not in excluded_keys],
            labels.event or None,
            labels.non_event or (),
            key=casefold_label,
        )
        non_event_keys = spellings.keys() - event_keys - excluded_keys
        return cls(
            *(
                {label: merged[label] for key, label in spellings.items() if key in keys}
                for keys in (event_keys, non_event_keys, excluded_keys)
            )
        )

    def print_summary(self) -> None:
        """Print the row and event counts and, unless the target is 0 or 1, the labels."""
        event_count = sum(self.events.values())
        print_row_counts(event_count + sum(self.non_events.values()), event_count)
        class_keys = [list(map(casefold_label, side)) for side in (self.non_events, self.events)]
        if self.excluded or class_keys != [[0], [1]]:
            print_label_counts("Events", self.events)
            print_label_counts("Non-events", self.non_events)
            print_label_counts("Excluded", self.excluded)


def choose_spellings(row_counts: Mapping[Any, int]) -> dict[Hashable, Any]:
    """Return the most frequent label of each `casefold_label` key, in descending frequency."""
    spellings: dict[Hashable, Any] = {}
    for label in sorted(row_counts, key=lambda label: (-row_counts[label], label)):
        spellings.setdefault(casefold_label(label), label)
    return spellings


def print_row_counts(row_count: int, event_count: int) -> None:
    print_line(
        f"{format_count(row_count, 'row')}, {format_count(event_count, 'event')}"
        f" ({event_count / row_count:.1%})"
    )


def print_label_counts(title: str, row_counts: Mapping[str, int]) -> None:
    items = [f"{label!r} ({format_count(count, 'row')})" for label, count in row_counts.items()]
    if len(items) > _MAX_PRINTED_LABELS:
        items[_MAX_PRINTED_LABELS:] = [f"and {len(items) - _MAX_PRINTED_LABELS:,} more"]
    if items:
        print_line(f"{title}: {', '.join(items)}")


def exclude_rows(
    source: TableSource, target: str, labels: LabelOptions
) -> tuple[TableSource, dict[str, int]]:
    """Return the rows whose label is not in `labels.exclude`, and the count of each such label."""
    from binwright.files.reading.target import count_labels, match_labels

    if not labels.exclude:
        return source, {}
    column = source.read_text(target)
    excluded_counts = count_excluded_labels(target, count_labels(column), labels)
    return source.select_rows(~match_labels(column, labels.exclude)), excluded_counts


def count_excluded_labels(
    target: str, row_counts: Mapping[str, int], labels: LabelOptions
) -> dict[str, int]:
    """Validate `labels.exclude` against all labels, and return its entries of `row_counts`."""
    present_keys = set(map(casefold_label, row_counts))
    class_keys = set(map(casefold_label, [*(labels.event or ()), *(labels.non_event or ())]))
    label_by_key = {casefold_label(label): label for label in labels.exclude or ()}
    for key, label in label_by_key.items():
        if key in class_keys:
            raise BinwrightError(f"{label!r} is both excluded and an event or non-event label")
        if key not in present_keys:
            raise BinwrightError(
                f"the excluded label {label!r} is not a label of target {target!r}, which has "
                f"{format_values(row_counts)}"
            )
    if present_keys <= label_by_key.keys():
        raise BinwrightError(f"every label of target {target!r} is excluded")
    return {
        label: count for label, count in row_counts.items() if casefold_label(label) in label_by_key
    }


def select_present_labels(source: TableSource, target: str, labels: LabelOptions) -> LabelOptions:
    """Return the `labels` that occur in `source`. If no event does, all events stay."""
    from binwright.files.reading.target import count_labels

    present_keys = set(map(casefold_label, count_labels(source.read_text(target))))
    event, non_event, exclude = (
        [label for label in side or () if casefold_label(label) in present_keys]
        for side in (labels.event, labels.non_event, labels.exclude)
    )
    return replace(labels, event=event or labels.event, non_event=non_event, exclude=exclude)


def check_label_options(labels: LabelOptions, target_type: str) -> None:
    if labels.non_event or len(labels.event or ()) > (target_type == "multiclass"):
        allowed = "at most one --event" if target_type == "multiclass" else "no --event"
        raise BinwrightError(f"--target-type {target_type} takes {allowed}, and no --non-event")


def resolve_event_class(y: Any, labels: LabelOptions) -> Any:
    """Return the class of `y` that --event names, in any letter case; None without --event."""
    if not labels.event:
        return None
    class_by_key = {casefold_label(label): label for label in y.unique().tolist()}
    if (key := casefold_label(labels.event[0])) not in class_by_key:
        classes = format_values(class_by_key.values())
        raise BinwrightError(f"--event {labels.event[0]!r} is not one of the classes {classes}")
    return class_by_key[key]
