"""Label normalization, and the selection of a binary target's event labels."""

from collections.abc import Callable, Collection, Hashable, Iterable
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from binwright.base.errors import BinwrightError, format_values
from binwright.base.numerals import is_code, is_numeral

BOOLEAN_SPELLINGS = {"true": True, "false": False}


def normalize_label(label: object) -> Hashable:
    """Return a key that is equal for `1`, `"1.0"` and `"TRUE"`. Codes such as `007` stay text."""
    text = str(label).strip()
    if is_numeral(text) and not is_code(text):
        return Decimal(text)
    return BOOLEAN_SPELLINGS.get(text.lower(), text)


def casefold_label(label: object) -> Hashable:
    """Return `normalize_label(label)`, also ignoring case, Unicode form and repeated spaces."""
    return normalize_label(" ".join(normalize("NFKC", str(label)).casefold().split()))


def resolve_event_keys(
    target_name: str,
    labels: Iterable[object],
    events: Collection[object] | None,
    non_events: Collection[object] = (),
    *,
    key: Callable[[Any], Hashable],
    event_option: str = "`event`",
    non_event_option: str = "the non-event labels",
    multiclass_remedy: str | None = None,
) -> set[Hashable]:
    """Return the keys of the `labels` that are events. Labels with equal `key` are one class.

    If `events` is None, they are the complement of `non_events`, or 1 for a 0/1 target.
    `multiclass_remedy`, if set, makes more than two classes an error that ends with this text.
    `event_option` and `non_event_option` are the caller's parameter names, for messages.
    """
    label_by_key: dict[Hashable, object] = {}
    for label in labels:
        label_by_key.setdefault(key(label), label)
    keys, label_list = set(label_by_key), format_values(label_by_key.values())

    def make_error(reason: str) -> BinwrightError:
        return BinwrightError(f"target {target_name!r} {reason}")

    if len(keys) == 1:
        raise make_error(f"has one class only, {label_list}; it needs two")
    if len(keys) > 2 and multiclass_remedy:
        raise make_error(
            f"has {len(keys)} classes ({label_list}), but binning needs two; {multiclass_remedy}"
        )
    if events is None and not non_events:
        if keys != {0, 1}:
            raise make_error(f"has the labels {label_list}; name one with {event_option}")
        return {1}
    if absent := [label for label in (*(events or ()), *non_events) if key(label) not in keys]:
        raise BinwrightError(
            f"{format_values(sorted(absent, key=str))} is not a label of target {target_name!r}, "
            f"which has {label_list}"
        )

    non_event_keys = set(map(key, non_events))
    event_keys = keys - non_event_keys if events is None else set(map(key, events))
    if overlap := [label for label in non_events if key(label) in event_keys]:
        raise make_error(
            f"has {format_values(overlap)} in both {event_option} and {non_event_option}"
        )
    if event_keys in (set(), keys):
        option = non_event_option if events is None else event_option
        raise BinwrightError(
            f"{option} leaves target {target_name!r} with one class; it has {label_list}"
        )
    unassigned_keys = keys - event_keys - non_event_keys
    if non_event_keys and unassigned_keys:
        unassigned = [label for label in label_by_key.values() if key(label) in unassigned_keys]
        raise make_error(
            f"also holds {format_values(unassigned)}; add each to {event_option} or"
            f" {non_event_option}"
        )
    return event_keys
