"""The options of a fit: as keyword arguments, as stored parameters, and after validation."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from typing import Annotated, Any, Literal, TypedDict

from binwright.aggregation.column import AggregationOptions
from binwright.aggregation.reliability import MIN_RELIABILITY
from binwright.aggregation.target_reader import TargetType
from binwright.base.arrays import DeclaredKind, Kind, Level
from binwright.base.validation import Bounds
from binwright.core.constraints import Constraint
from binwright.core.layout import Closed
from binwright.core.objectives import Objective
from binwright.core.pool import UnseenRule
from binwright.core.problem import MAX_BINS, Candidates
from binwright.core.registry import Method
from binwright.inputs.weights import WeightKind
from binwright.results.base import BaseBinning

# A separate bin, the regular bin with the nearest event rate, or a fixed WoE.
type ReservedBinPolicy = Literal["own", "nearest"] | float
type TrendName = Literal[
    "auto", "monotone", "ascending", "descending", "peak", "valley", "convex", "concave", "none"
]

AUTO_MIN_LEVEL_ROWS = 10


class ProblemOptions(TypedDict, total=False):
    """The keyword arguments that state a binning problem; `Options` documents each."""

    min_bins: int
    max_bins: int
    min_share: float | Literal["auto"]
    max_share: float | None
    min_level_rows: Literal["auto"] | int
    min_events: float | None
    min_non_events: float | None
    trend: TrendName
    min_rate_gap: float
    max_pvalue: float | None
    max_reversal_z: float | None
    candidates: Literal["auto"] | int | Iterable[float]
    fixed_cuts: Iterable[float]
    cut_step: float | None
    bin_penalty: float
    closed: Closed
    special: Iterable[Level] | Level
    special_rule: ReservedBinPolicy | Mapping[Any, ReservedBinPolicy]
    missing_rule: ReservedBinPolicy
    unseen_rule: UnseenRule
    kind: DeclaredKind | None
    order: Iterable[Level] | None
    event: Any
    weight_kind: WeightKind
    objective: str | Objective
    constraints: Sequence[Constraint]
    seed: int | None


class FitOptions(ProblemOptions, total=False):
    """The keyword arguments of `bw.fit`: `ProblemOptions`, and the method or the manual bins."""

    method: str | Method
    cuts: Iterable[float] | None
    groups: Iterable[Iterable[Level]] | None
    bins: BaseBinning | None


@dataclass(kw_only=True, eq=False, repr=False)
class Options:
    """The options of a fit, which `bw.fit` and the estimators take as keyword arguments.

    An instance stores the values as given; they are validated when a fit starts.

    Parameters
    ----------
    method : str or Method, default "dplc"
        A name from `bw.methods()`, or a method object with its own tuning options.
    min_bins : int, default 1
        The minimum number of regular bins.
    max_bins : int, default 6
        The maximum number of regular bins.
    min_share : float or "auto", default "auto"
        The minimum share of all rows in a regular bin. "auto" is 0.05, lowered for a column in
        which that hides a rare segment with most of the IV and evidence far beyond chance.
    max_share : float, optional
        The maximum share of all rows in a regular bin.
    min_level_rows : "auto" or int, default "auto"
        Levels with fewer rows are pooled before they are grouped, and are not saved by name.
        "auto" pools those under 10 rows, and merges those whose event rates are mostly noise.
    min_events, min_non_events : float, optional
        The minimum count of each class in a regular bin. By default, only a large bin may lack
        a class.
    trend : str, default "auto"
        The shape of the event rate: "auto", "monotone", "ascending", "descending", "peak",
        "valley", "convex", "concave" or "none". Convexity is over the bin index.
    min_rate_gap : float, default 0
        The minimum difference between the event rates of adjacent bins.
    max_pvalue : float, optional
        Adjacent bins must differ at this significance level.
    max_reversal_z : float, optional
        No period may reverse the order of adjacent bins by more standard errors than this.
    candidates : "auto", int or list of float, default "auto"
        The candidate cuts, or the number of quantiles to take them from.
    fixed_cuts : list of float, default ()
        Cuts that the result always has; the method chooses the others. A bin that they leave too
        small is exempt from the minimum sizes.
    cut_step : float, optional
        The cuts of a numerical column, apart from `fixed_cuts`, are multiples of this number.
    bin_penalty : float, default 0
        The amount that each further bin must add to the objective.
    cuts, groups : list, optional
        Manual bins of a numerical or a categorical column. No method runs.
    bins : Binning, optional
        Fitted bins to keep; only their counts and WoE are recomputed.
    closed : {"right", "left"}, default "right"
        The side on which an interval includes its cut.
    special : list, default ()
        Values that are counted apart from the regular bins, such as -9 for "no record".
    special_rule, missing_rule : "own", "nearest" or float, default "own"
        A separate bin, the regular bin with the nearest event rate, or a fixed WoE.
        `special_rule` may also map each special value to its rule.
    unseen_rule : "auto", "neutral", "worst", "error" or float, default "auto"
        The result for a level that the bins do not name. "auto" gives the bin of the pooled
        levels, or WoE 0 if none were pooled. The others give WoE 0, the highest WoE of a regular
        bin, a `ColumnError`, or a fixed WoE.
    kind : "numerical", "categorical" or "ordinal", optional
        The kind of the column. By default it follows from the data type, and an ordered category
        is ordinal: only neighbours in its order are grouped, and `trend` applies.
    order : list, optional
        The levels of an ordinal column, in order; it implies `kind="ordinal"`. The default is the
        order of an ordered category, or else the sorted levels.
    target_type : {"binary", "continuous", "multiclass"}, default "binary"
        The type of `y`, which is never inferred. Only `bw.fit`, `bw.problem` and `bw.TargetBinner`
        take the last two. The options on the event rate then apply to the mean of a continuous
        target, or to the rate of the one class that `event` names.
    event : label or list of labels, optional
        The labels of `y` that are events. It is required unless the labels are 0 and 1.
    weight_kind : {"sampling", "frequency"}, default "sampling"
        Whether a weighted row is one observation, or as many observations as its weight.
    objective : str or Objective, default "auto"
        For a binary target "iv" (the default), "js", "hellinger" or "log_likelihood"; for a
        continuous one "explained_variance"; for a multiclass one "mutual_information"; or a custom
        objective.
    constraints : list of Constraint, default ()
        Further bin, pair, triple or sum constraints.
    seed : int or None, default 0
        The seed of the randomized methods.

    Examples
    --------
    >>> import binwright as bw
    >>> bw.Options().max_bins
    6
    """

    method: str | Method = "dplc"
    min_bins: Annotated[int, Bounds(1, MAX_BINS)] = 1
    max_bins: Annotated[int, Bounds(1, MAX_BINS)] = 6
    min_share: Annotated[float | Literal["auto"], Bounds(0, 1)] = "auto"
    max_share: Annotated[float | None, Bounds(0, 1)] = None
    min_level_rows: Annotated[Literal["auto"] | int, Bounds(0)] = "auto"
    min_events: Annotated[float | None, Bounds(0)] = None
    min_non_events: Annotated[float | None, Bounds(0)] = None
    trend: TrendName = "auto"
    min_rate_gap: Annotated[float, Bounds(0)] = 0.0
    max_pvalue: Annotated[float | None, Bounds(1e-300, 1)] = None
    max_reversal_z: Annotated[float | None, Bounds(0)] = None
    candidates: Literal["auto"] | int | Iterable[float] = "auto"
    fixed_cuts: Iterable[float] = ()
    cut_step: Annotated[float | None, Bounds(1e-15, 1e15)] = None
    bin_penalty: Annotated[float, Bounds(0, 1e15)] = 0.0
    cuts: Iterable[float] | None = None
    groups: Iterable[Iterable[Level]] | None = None
    bins: BaseBinning | None = None
    closed: Closed = "right"
    special: Iterable[Level] | Level = ()
    special_rule: ReservedBinPolicy | Mapping[Any, ReservedBinPolicy] = "own"
    missing_rule: ReservedBinPolicy = "own"
    unseen_rule: UnseenRule = "auto"
    kind: DeclaredKind | None = None
    order: Iterable[Level] | None = None
    target_type: TargetType = "binary"
    event: Any = None
    weight_kind: WeightKind = "sampling"
    objective: str | Objective = "auto"
    constraints: Sequence[Constraint] = ()
    seed: Annotated[int | None, Bounds(0)] = 0


OPTION_NAMES = tuple(option.name for option in fields(Options))


@dataclass(frozen=True, kw_only=True, eq=False)
class ValidatedOptions:
    """`Options` after validation: names are resolved to objects, and lists are tuples."""

    method: Method
    min_bins: int
    max_bins: int
    min_share: float | Literal["auto"]
    max_share: float | None
    min_level_rows: Literal["auto"] | int
    min_events: float | None
    min_non_events: float | None
    trend: str
    min_rate_gap: float
    max_pvalue: float | None
    max_reversal_z: float | None
    candidates: Candidates
    fixed_cuts: tuple[float, ...]
    cut_step: float | None
    bin_penalty: float
    cuts: tuple[float, ...] | None
    groups: tuple[tuple[Level, ...], ...] | None
    bins: Any  # a fitted binning for `target_type`, or None
    closed: Closed
    special: tuple[Level, ...]
    special_rule: ReservedBinPolicy | Mapping[Level, ReservedBinPolicy]
    missing_rule: ReservedBinPolicy
    unseen_rule: UnseenRule
    kind: Kind | None  # how the column is read: an ordinal column as a categorical one
    is_ordinal: bool | None  # None: only if the column is an ordered category
    order: tuple[Level, ...] | None
    event: Any
    weight_kind: WeightKind
    target_type: TargetType
    objective: Objective
    constraints: tuple[Constraint, ...]
    seed: int | None

    @cached_property
    def aggregation(self) -> AggregationOptions:
        min_level_rows = self.min_level_rows if self.groups is None else 1
        # Merged levels could make a minimum bin count or another constraint infeasible.
        is_unrestricted = self.min_bins == 1 and self.max_share is None and not self.constraints
        can_merge = min_level_rows == "auto" and is_unrestricted
        options = AggregationOptions(declared_levels=tuple(chain(*self.groups or ())))
        if self.bins is not None:
            options = AggregationOptions.from_layout(self.bins.layout)
        return replace(
            options,
            kind=self.kind,
            special=self.special,
            min_level_rows=AUTO_MIN_LEVEL_ROWS if min_level_rows == "auto" else min_level_rows,
            min_reliability=MIN_RELIABILITY if can_merge else 0.0,
            descending=self.trend == "descending",
            is_ordinal=self.is_ordinal,
            order=self.order,
        )
