"""The interface of a binning method, and the registry of methods by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, runtime_checkable

from numpy.random import Generator

from binwright.base.arrays import KINDS, Floats, Kind
from binwright.base.errors import BinwrightError, format_values, make_unknown_name_error
from binwright.core.constraints import (
    BinConstraint,
    BinCount,
    Constraint,
    PairConstraint,
    TripleConstraint,
)
from binwright.core.counts import OrdinalCounts
from binwright.core.problem import Problem
from binwright.core.totals import BINARY_TARGET
from binwright.core.trend import TRENDS, Trend

_PAIRWISE_CONSTRAINTS = BinCount, Trend, BinConstraint, PairConstraint
# The constraint classes that the dynamic program supports.
LOCAL_CONSTRAINTS = (*_PAIRWISE_CONSTRAINTS, TripleConstraint)


@dataclass(frozen=True)
class Capabilities:
    """The problems that a method supports. Other problems are rejected before `solve`.

    Parameters
    ----------
    kinds : collection of {"numerical", "categorical"}, default both
        The supported column kinds.
    exact : bool, default False
        Whether the method can prove optimality over its candidate cuts.
    constraints : tuple of type
        The supported constraint classes. By default, all except `TripleConstraint`, which the
        trends "convex" and "concave" need, and `SumConstraint`.
    chooses_shape : bool, default False
        If False, the trends "auto" and "monotone" are solved with one call for each shape.
    targets : collection of str, default {"binary"}
        The supported target types: "binary", "continuous" or "multiclass".
    trends : collection of str, default all
        The supported values of `trend`. Unless `chooses_shape` is set, "auto" and "monotone" are
        also supported if each of their shapes is.

    Examples
    --------
    >>> Capabilities(kinds={"numerical"}).exact
    False
    """

    kinds: Collection[Kind] = KINDS
    exact: bool = False
    constraints: tuple[type[Constraint], ...] = _PAIRWISE_CONSTRAINTS
    chooses_shape: bool = False
    targets: Collection[str] = BINARY_TARGET
    trends: Collection[str] = tuple(TRENDS)

    def __post_init__(self) -> None:
        for trend in self.trends:
            if trend not in TRENDS:
                raise make_unknown_name_error("trend", trend, TRENDS)

    def supports_trend(self, name: str) -> bool:
        """Return whether the trend `name` is declared, or can be solved one shape at a time."""
        shapes = TRENDS[name]
        is_split = len(shapes) > 1 and not self.chooses_shape
        return name in self.trends or (is_split and set(shapes) <= set(self.trends))

    def get_unsupported_reason(self, problem: Problem) -> str | None:
        """Return the reason why the method cannot solve `problem`, or None if it can."""
        if problem.counts.kind not in self.kinds:
            if isinstance(problem.counts, OrdinalCounts):
                return "does not handle ordinal columns; set kind='categorical' to ignore the order"
            return f"does not handle {problem.counts.kind} columns"
        if (target_type := problem.counts.totals.target_type) not in self.targets:
            return f"does not handle {target_type} targets"
        if not self.supports_trend(problem.trend.name):
            trends = format_values(sorted(self.trends))
            return f"does not handle {problem.trend}; its trends are {trends}"
        unsupported = [
            constraint
            for constraint in problem.constraints
            if not isinstance(constraint, self.constraints)
        ]
        return f"cannot honour {', '.join(map(str, unsupported))}" if unsupported else None


@dataclass(frozen=True)
class Proposal:
    """The result of a method: cuts, or groups of the cells of a categorical column.

    If both are None, the method found no solution; `proved` then means that none exists.

    Parameters
    ----------
    cuts : sequence of float, optional
        Cuts on the axis of `problem.counts`.
    groups : sequence of sequence of int, optional
        The cell indices of each bin.
    proved : bool, default False
        Whether the solution is proved optimal over the candidate cuts.
    bound : float, optional
        A proved upper bound on the score of the regular bins, over all cuts or groupings.
    notes : tuple of str
        Messages to add to `Binning.notes`.
    details : mapping
        Diagnostics for `Binning.details`, such as a search trace.
    objective_value : float, optional
        The solution's value under the method's own objective, if that is not the problem's. It
        replaces the score when the solutions of several shapes are ranked.

    Examples
    --------
    >>> Proposal(cuts=[30.0, 45.0]).has_solution, Proposal(proved=True).has_solution
    (True, False)
    """

    cuts: Sequence[float] | Floats | None = None
    groups: Sequence[Sequence[int]] | None = None
    proved: bool = False
    bound: float | None = None
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    objective_value: float | None = None

    def get_ranking_score(self, score: float) -> float:
        """Return `objective_value` if it is set, and else the problem's `score`."""
        return score if self.objective_value is None else self.objective_value

    @property
    def has_solution(self) -> bool:
        return self.cuts is not None or self.groups is not None


@runtime_checkable
class Method(Protocol):
    """Proposes bins for the evaluator to score. The docstring's first line is the summary."""

    capabilities: ClassVar[Capabilities]

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        """Return a proposal for `problem`, using `rng` as the only source of randomness."""


METHODS: dict[str, type[Method]] = {}


def register[M: type[Any]](name: str) -> Callable[[M], M]:
    """Return a class decorator that registers a method under `name`.

    Parameters
    ----------
    name : str
        The value of the `method` option. No other class may be registered under it.

    Returns
    -------
    callable
        The decorator. The class must be constructible without arguments.

    Examples
    --------
    >>> import binwright as bw
    >>> from binwright.core.repair import repair
    >>> @register("median")
    ... class MedianSplit:
    ...     capabilities = Capabilities()
    ...
    ...     def solve(self, problem, rng):
    ...         return Proposal(repair(problem, problem.counts.quantile_cuts(2)))
    >>> bw.fit([1] * 4 + [2] * 4, [0, 0, 0, 1, 0, 1, 1, 1], method="median").cuts
    (1.0,)
    >>> del METHODS["median"]
    """

    def register_class(method: M) -> M:
        registered = METHODS.get(name, method)
        # Allow the same class to register again, as when a notebook cell or module is rerun.
        if (registered.__module__, registered.__qualname__) != (
            method.__module__,
            method.__qualname__,
        ):
            raise BinwrightError(
                f"the method name {name!r} is taken by {registered.__qualname__}; use another"
            )
        METHODS[name] = method
        return method

    return register_class


def resolve_method(method: str | Method) -> Method:
    """Return a default instance for a method name, or `method` if it is an instance."""
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]()
    if isinstance(method, Method) and not isinstance(method, type):
        return method
    if hasattr(method, "solve"):
        raise BinwrightError(f"method must be an instance that has `capabilities`, not {method!r}")
    raise make_unknown_name_error("method", method, METHODS)


def get_method_name(method: Method) -> str:
    names = (name for name, method_class in METHODS.items() if method_class is type(method))
    return next(names, type(method).__name__)
