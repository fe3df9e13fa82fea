"""Rating grades as a binning problem on the score."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Annotated, Any, Literal

from binwright.base.errors import BinwrightError, NoBinningError, emit_warning
from binwright.base.validation import Bounds, check_fields, check_number
from binwright.core.builtin_constraints import MaxConcentration
from binwright.decisions.grading import build_grades
from binwright.decisions.sample import ScoredSample
from binwright.fitting.evaluator import fit_counts
from binwright.fitting.validation import validate_options
from binwright.results.binning import Binning
from binwright.scoring.card import Card
from binwright.scoring.grades import Grades

_DEFAULT_MAX_SHARE = 0.3
_LIMIT_STEPS = 1000  # the nearest feasible limit is a multiple of 1 / _LIMIT_STEPS
# The quantiles of the score that the dynamic program and the integer program choose cuts from.
_CANDIDATES, _PROGRAM_CANDIDATES = 200, 40


@dataclass(frozen=True, kw_only=True)
class GradeOptions:
    """The constraints on fitted grades; `Scorecard.fit_grades` documents each."""

    max_grades: Annotated[int, Bounds(1, 50)] = 7
    min_share: Annotated[float, Bounds(0, 1)] = 0.01
    max_share: Annotated[float | Literal["auto"] | None, Bounds(0, 1)] = "auto"
    max_concentration: Annotated[float | None, Bounds(0, 1)] = None
    max_pvalue: Annotated[float | None, Bounds(1e-300, 1)] = 0.05
    labels: Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        if self.labels is not None:
            check_number("the number of labels", len(self.labels), Integral, 1)
            object.__setattr__(self, "max_grades", min(self.max_grades, len(self.labels)))


def fit_grades(card: Card, sample: ScoredSample, options: GradeOptions) -> Grades:
    """Return the grades of the largest likelihood that satisfy `options`."""
    is_default = options.max_share == "auto"
    max_share = 1.0 if options.max_share is None else options.max_share
    if isinstance(max_share, str):
        max_share = min(max(_DEFAULT_MAX_SHARE, 2 / options.max_grades, 2 * options.min_share), 1.0)

    def fit_within_limits(share: float, concentration: float | None = None) -> Binning | None:
        return _bin_scores(sample, options, share, concentration)

    if (binning := fit_within_limits(max_share)) is None:
        nearest, binning = _find_feasible_limit(fit_within_limits, max_share)
        message = _describe_infeasible("max_share", max_share, nearest, options)
        if not is_default:
            raise BinwrightError(message)
        emit_warning(f"{message}, which was used")
        max_share = nearest
    limit = options.max_concentration
    is_too_concentrated = limit is not None and (binning.table["share"] ** 2).sum() > limit
    if (
        limit is not None
        and is_too_concentrated
        and (binning := fit_within_limits(max_share, limit)) is None
    ):
        nearest, _ = _find_feasible_limit(lambda value: fit_within_limits(max_share, value), limit)
        raise BinwrightError(_describe_infeasible("max_concentration", limit, nearest, options))
    labels = range(1, binning.n_bins + 1) if options.labels is None else options.labels
    return build_grades(card, sample, binning.cuts[::-1], [*map(str, labels)][: binning.n_bins])


def _bin_scores(
    sample: ScoredSample, options: GradeOptions, max_share: float, concentration: float | None
) -> Binning | None:
    """Return the best bins of the score, or None if the limits admit none."""
    if max_share * options.max_grades < 1 - 1e-12 or max_share < options.min_share:
        return None
    fit_options: dict[str, Any] = {
        "trend": "descending",
        "objective": "log_likelihood",
        "closed": "left",
        "candidates": _CANDIDATES,
        "max_bins": options.max_grades,
        "min_share": options.min_share,
        "max_share": max_share,
        "max_pvalue": options.max_pvalue,
    }
    if concentration is not None:
        constraints = [MaxConcentration(concentration)]
        fit_options.update(method="milp", constraints=constraints, candidates=_PROGRAM_CANDIDATES)
    validated, counts = validate_options(fit_options), sample.counts
    try:
        return fit_counts(counts, validated, warn=False)
    except NoBinningError:
        return None


def _find_feasible_limit(
    fit_within_limits: Callable[[float], Binning | None], infeasible_limit: float
) -> tuple[float, Binning]:
    """Bisect for the lowest limit up to 1 at which `fit_within_limits` has a result."""
    low, high = math.floor(infeasible_limit * _LIMIT_STEPS), _LIMIT_STEPS
    best = fit_within_limits(1.0)
    if best is None:
        raise BinwrightError("no grades satisfy the constraints; raise max_share or max_pvalue")
    while high - low > 1:
        middle = (low + high) // 2
        if (binning := fit_within_limits(middle / _LIMIT_STEPS)) is None:
            low = middle
        else:
            high, best = middle, binning
    return high / _LIMIT_STEPS, best


def _describe_infeasible(name: str, limit: float, nearest: float, options: GradeOptions) -> str:
    return (
        f"no monotone grades satisfy {name}={limit:g} with max_grades={options.max_grades}, "
        f"min_share={options.min_share:g} and max_pvalue={options.max_pvalue}; the nearest "
        f"reachable {name} is {nearest:g}"
    )
