"""Per-column options from `--overrides`, and from the flags that name a column."""

import csv
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from binwright.base.errors import BinwrightError, ColumnError
from binwright.base.numerals import is_numeral
from binwright.cli.models import load_json_file
from binwright.cli.options import TrainingOptions
from binwright.files.reading.header import resolve_names

if TYPE_CHECKING:
    from binwright.base.arrays import DeclaredKind, Kind, Level
    from binwright.files.reading.source import TableSource

_KIND_IMPLIED_BY = {"cuts": "numerical", "groups": "categorical", "order": "ordinal"}


def read_overrides(
    source: TableSource,
    table: TrainingOptions,
    feature_names: Sequence[str],
    column_options: Mapping[str, Mapping[str, Any]],
) -> dict[str, dict[str, Any]]:
    """Return overrides by the table's column names, with `kind` wherever an option implies it."""
    parsed = load_json_file(table.overrides, _parse_overrides) if table.overrides else {}
    overrides = {
        source.resolve_name(name): dict(options)
        for name, options in {**parsed, **column_options}.items()
    }
    for name, order in _parse_ordinal_entries(table.ordinal or [], source).items():
        overrides[name] = overrides.get(name, {}) | {"kind": "ordinal", "order": order}
    for name, options in _parse_cut_entries(source, table, feature_names).items():
        overrides[name] = options | overrides.get(name, {})
    for options in overrides.values():
        for option_name, kind in _KIND_IMPLIED_BY.items():
            if options.get(option_name) is not None:
                options.setdefault("kind", kind)
    for kind, names in ("categorical", table.categorical), ("numerical", table.numerical):
        for name in resolve_names(names, source.column_names):
            if (other_kind := overrides.setdefault(name, {}).setdefault("kind", kind)) != kind:
                raise ColumnError(name, f"declared as both {other_kind} and {kind}")
    for name in feature_names:
        if "kind" not in overrides.get(name, {}) and (order := source.read_order(name)):
            overrides[name] = overrides.get(name, {}) | {"kind": "ordinal", "order": order}
    return overrides


def get_read_kind(overrides: Mapping[str, Mapping[str, Any]], name: str) -> Kind | None:
    """Return the kind that column `name` is read as: an ordinal column holds levels."""
    kind: DeclaredKind | None = overrides.get(name, {}).get("kind")
    return "categorical" if kind == "ordinal" else kind


def _parse_cut_entries(
    source: TableSource, table: TrainingOptions, feature_names: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """Parse `--fixed-cuts COLUMN=18,65` and `--cut-step [COLUMN=]500` into options by column."""
    options: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for entry in table.fixed_cuts or ():
        name, numbers = _split_numbers(entry, source)
        if name is None or not numbers:
            raise BinwrightError(f"--fixed-cuts expects COLUMN=18 or COLUMN=18,65, not {entry!r}")
        options[name].setdefault("fixed_cuts", []).extend(numbers)
    for entry in table.cut_step or ():
        name, numbers = _split_numbers(entry, source)
        if len(numbers) != 1:
            raise BinwrightError(f"--cut-step expects 0.5 or COLUMN=0.5, not {entry!r}")
        if name is not None:
            options[name]["cut_step"] = numbers[0]
        for feature_name in feature_names if name is None else ():
            options[feature_name].setdefault("cut_step", numbers[0])
    return options


def _split_numbers(entry: str, source: TableSource) -> tuple[str | None, list[float]]:
    """Return the column name, or None, and the numbers; no numbers if any text is not one."""
    from binwright.cli.specials import split_column_prefix

    name, text = split_column_prefix(entry, source)
    parts = [part.strip() for part in text.split(",")]
    return name, list(map(float, parts)) if all(map(is_numeral, parts)) else []


def _parse_ordinal_entries(
    entries: list[str], source: TableSource
) -> dict[str, Sequence[Level] | None]:
    """Parse `COLUMN=a,b,c`, whose levels may be quoted as in CSV. `COLUMN` alone sorts them."""
    from binwright.cli.specials import split_column_prefix

    orders: dict[str, Sequence[Level] | None] = {}
    for entry in entries:
        name, text = (
            (None, entry) if entry in source.column_names else split_column_prefix(entry, source)
        )
        if name is None:
            name = source.resolve_name(text)
            orders[name] = source.read_order(name)
        else:
            levels = next(csv.reader([text], skipinitialspace=True))
            orders[name] = [level.strip() for level in levels]
    return orders


def _parse_overrides(text: bytes) -> dict[str, dict[str, Any]]:
    parsed = json.loads(text)
    if not isinstance(parsed, dict) or not all(
        isinstance(options, dict) for options in parsed.values()
    ):
        raise BinwrightError(
            'expected a JSON object of options by column, as in {"age": {"max_bins": 4}}'
        )
    return parsed
