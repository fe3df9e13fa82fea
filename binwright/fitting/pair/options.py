"""The options of `bw.fit_2d`, validated as the options of one fit for each column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, Self, TypedDict

from binwright.base.arrays import DeclaredKind, Level
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.base.validation import check_choice, check_number
from binwright.core.constraints import BinConstraint
from binwright.core.layout import Closed
from binwright.core.objectives import Objective
from binwright.core.pool import UnseenRule
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.validation import validate_options
from binwright.inputs.weights import WeightKind

type AxisTrend = Literal["none", "ascending", "descending", "monotone"]
type AxisCandidates = Literal["auto"] | int | Iterable[float]
type AxisKind = DeclaredKind | None
type PerColumn[T] = T | Mapping[str, T]

DIRECTIONS = {"none": (0,), "ascending": (1,), "descending": (-1,), "monotone": (1, -1)}
MAX_RECTANGLES = 20
MAX_AXIS_CANDIDATES = 40


class PairOptions(TypedDict, total=False):
    """The keyword arguments of `bw.fit_2d`, which documents each."""

    method: Literal["dp", "milp"]
    min_bins: int
    max_bins: int
    max_reserved_bins: int
    min_share: float | Literal["auto"]
    max_share: float | None
    min_events: float | None
    min_non_events: float | None
    min_level_rows: int | Literal["auto"]
    trend: PerColumn[AxisTrend] | tuple[AxisTrend, AxisTrend]
    candidates: PerColumn[AxisCandidates] | tuple[AxisCandidates, AxisCandidates]
    kind: PerColumn[AxisKind] | tuple[AxisKind, AxisKind]
    order: Mapping[str, Iterable[Level]]
    special: PerColumn[Iterable[Level] | Level]
    closed: Closed
    unseen_rule: UnseenRule
    event: Any
    weight_kind: WeightKind
    objective: str | Objective
    constraints: Sequence[BinConstraint]
    time_limit: float


@dataclass(frozen=True)
class ValidatedPairOptions:
    """`PairOptions` after validation. The options that both columns share are in either element."""

    axes: tuple[ValidatedOptions, ValidatedOptions]
    method: str
    max_reserved_bins: int
    time_limit: float

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any], names: tuple[str, str]) -> Self:
        for name in arguments:
            if name not in PairOptions.__annotations__:
                raise make_unknown_name_error("option of fit_2d", name, PairOptions.__annotations__)
        shared = dict(arguments)
        method, time_limit = shared.pop("method", "dp"), shared.pop("time_limit", 60.0)
        max_reserved_bins = shared.pop("max_reserved_bins", 3)
        check_choice("method", method, ("dp", "milp"))
        check_number("time_limit", time_limit, Real, 0)
        check_number("max_reserved_bins", max_reserved_bins, Integral, 1, MAX_RECTANGLES)
        check_number("max_bins", shared.get("max_bins", 1), Integral, 1, MAX_RECTANGLES)
        defaults = {
            "trend": "none",
            "candidates": "auto",
            "kind": None,
            "special": (),
            "order": None,
        }
        by_column = {
            option: _split_by_column(option, shared.pop(option, default), default, names)
            for option, default in defaults.items()
        }
        for trend in by_column["trend"]:
            check_choice("trend", trend, DIRECTIONS)
        first, second = (
            validate_options(shared | {option: pair[index] for option, pair in by_column.items()})
            for index in range(2)
        )
        for candidates in first.candidates, second.candidates:
            if candidates != "auto":
                count = len(candidates) if isinstance(candidates, tuple) else candidates
                check_number("the number of candidates", count, Integral, 0, MAX_AXIS_CANDIDATES)
        for constraint in first.constraints:
            if not isinstance(constraint, BinConstraint):
                raise BinwrightError(
                    f"`constraints` of fit_2d must be `BinConstraint`s, got {constraint}"
                )
        return cls((first, second), method, max_reserved_bins, time_limit)


def _split_by_column(
    option: str, value: Any, default: Any, names: tuple[str, str]
) -> tuple[Any, Any]:
    """Return the value for each column, from one value, a mapping by name, or a pair."""
    if isinstance(value, Mapping):
        for name in value:
            if name not in names:
                raise make_unknown_name_error(f"column in `{option}`", name, names)
        return value.get(names[0], default), value.get(names[1], default)
    # Two numbers are a list of special values or of candidate cuts, not a pair.
    is_pair = (
        isinstance(value, tuple | list) and len(value) == 2 and option not in {"special", "order"}
    )
    if is_pair and not all(isinstance(item, Real) for item in value):
        return value[0], value[1]
    return value, value
