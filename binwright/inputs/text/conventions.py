"""The conventions for reading text that a model saves, and the remedies that messages give."""

from dataclasses import dataclass
from typing import Literal

DecimalMark = Literal["point", "comma"]
# "plain" reads 1.234 as a decimal even beside 476, and leaves 1,234 ambiguous.
SavedMark = Literal["point", "comma", "plain"]
DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class TextFormat:
    """How a fitted column reads text. `decimal` and `date_order` resolve ambiguous text only."""

    decimal: SavedMark | None = None
    date_order: DateOrder | None = None
    exact_levels: bool = False  # True in models saved in format version 1


def choose_decimal_mark(
    saved_mark: SavedMark | None, suggests_point: bool, has_comma: bool, allows_point: bool = True
) -> DecimalMark | None:
    """Return the mark of an ambiguous column. A point is assumed only if `allows_point`."""
    if saved_mark is not None and saved_mark != "plain":
        return saved_mark
    is_point = suggests_point or (saved_mark == "plain" and not has_comma)
    return "point" if is_point and allows_point else None


@dataclass(frozen=True)
class Remedies:
    """The advice in an interface's messages. `{name}` and `{text}` are the column and the value."""

    not_number: str = "fix it or, in a feature, declare it with special=[{text!r}]"
    categorical: str = "kind='categorical'"
    numerical: str = "kind='numerical'"
    decimal_mark: str = "convert the column to numbers, as pd.read_csv(thousands=...) does"
    date_order: str = "convert the column with pd.to_datetime(..., dayfirst=...)"

    def format_remedy(self, template: str, name: str, text: str = "") -> str:
        return template.format(name=name, text=text)
