"""`bw.fit_piecewise`: aggregate a column, fit the function, and assemble the result."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from binwright.aggregation.column import AggregationOptions, count_column
from binwright.aggregation.target_reader import read_target
from binwright.base.arrays import Floats, Level
from binwright.base.errors import BinwrightError, format_values
from binwright.base.validation import check_choice, check_number
from binwright.console.progress import show_progress
from binwright.core.bins import BinStatistics
from binwright.core.builtin_constraints import MinShare
from binwright.core.counts import Counts
from binwright.core.layout import Layout
from binwright.core.trend import TRENDS
from binwright.fitting.options import TrendName
from binwright.fitting.piecewise.clipping import clip_function
from binwright.fitting.piecewise.knots import KnotFit, fit_free_knots, fit_given_knots
from binwright.fitting.piecewise.link import Link
from binwright.fitting.validation import validate_options
from binwright.formulations.piecewise.loss import Loss
from binwright.formulations.piecewise.shapes import SLOPE_SIGNS
from binwright.inputs.alignment import check_row_order
from binwright.inputs.parsing import parse_number_list
from binwright.inputs.text.conventions import TextFormat
from binwright.inputs.vectors import get_series_name
from binwright.inputs.weights import WeightKind
from binwright.results.piecewise import PiecewiseBinning

MAX_SEGMENTS = 30
_SHAPES_BY_TREND = TRENDS | {shape: (shape,) for shape in SLOPE_SIGNS}


def fit_piecewise(
    x: Any,
    y: Any,
    *,
    target_type: Literal["binary", "continuous"] = "binary",
    trend: TrendName = "auto",
    max_bins: int = 6,
    min_share: float = 0.05,
    knots: Iterable[float] | None = None,
    special: Iterable[Level] | Level = (),
    event: Any = None,
    name: str | None = None,
    weights: Any = None,
    weight_kind: WeightKind = "sampling",
) -> PiecewiseBinning:
    """Fit a continuous piecewise-linear function of the numerical column `x` to the target `y`.

    Parameters
    ----------
    x, y : list, or NumPy, pandas, Polars or Arrow column
        The feature and the target, paired by position.
    target_type : {"binary", "continuous"}, default "binary"
        Fit the log odds by maximum likelihood, or the mean by least squares.
    trend : str, default "auto"
        The shape of the function: "auto", "monotone", "ascending", "descending", "peak",
        "valley", "convex", "concave" or "none". Flat segments satisfy every shape.
    max_bins : int, default 6
        The maximum number of segments, up to 30.
    min_share : float, default 0.05
        The minimum share of all rows in a segment; the outer segments include their tails.
    knots : list of float, optional
        The knots, in place of a search under `max_bins` and `min_share`. The function is constant
        below the first and above the last. A knot beyond the training values is moved to their end.
    special : list, default ()
        Values that each get a constant of their own, as missing values do.
    event : label or list of labels, optional
        As in `Options`.
    weight_kind : {"sampling", "frequency"}, default "sampling"
        As in `Options`.
    name, weights
        As for `fit`.

    Returns
    -------
    PiecewiseBinning
        The knots and the value at each.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(2000)
    >>> x, y = loans["utilization"], loans["outcome"] == "Default"
    >>> low, high = bw.fit_piecewise(x, y, trend="ascending").transform([0.1, 0.9])
    >>> bool(low < high)
    True
    """
    check_choice("target_type", target_type, ("binary", "continuous"))
    check_choice("trend", trend, _SHAPES_BY_TREND)
    check_number("max_bins", max_bins, Integral, 1, MAX_SEGMENTS)
    check_number("min_share", min_share, Real, 0, 1)
    options = validate_options({"special": special, "weight_kind": weight_kind})
    check_row_order(x=x, y=y, weights=weights)
    target = read_target(y, target_type, event, weights, weight_kind=weight_kind)
    aggregation = AggregationOptions(kind="numerical", special=options.special)
    counts = count_column(name or get_series_name(x, "x"), x, target, aggregation)
    link = Link.from_totals(counts.totals)
    values, table = counts.cells()
    observed = link.build_loss(values, table)
    loss = replace(observed, means=link.smooth_means(observed.means))
    shapes = {SLOPE_SIGNS[shape]: shape for shape in _SHAPES_BY_TREND[trend]}
    turn_penalty = link.compute_turn_penalty(len(values)) if trend == "auto" else 0.0
    penalties = {signs: turn_penalty * signs.has_turn for signs in shapes}
    with show_progress("Fitting the knots"):
        if knots is None:
            min_weight = (
                MinShare(min_share).compute_min_size(counts.totals).count / counts.totals.count
            )
            fit = fit_free_knots(counts.name, loss, link, penalties, min_weight, max_bins + 1)
        else:
            fit = fit_given_knots(counts.name, loss, link, penalties, _parse_knots(knots))
    # Every mean lies in this range, so clipping can only reduce the loss.
    clipped_knots, values = clip_function(fit.knots, fit.values, *link.compute_value_range())
    fit = replace(fit, knots=clipped_knots, values=values)
    return _assemble_result(counts, link, observed, fit, shapes[fit.signs])


def _parse_knots(knots: Iterable[float]) -> Floats:
    numbers = parse_number_list("knots", knots, MAX_SEGMENTS + 1)
    if len(numbers) < 2 or (np.diff(numbers) <= 0).any():
        raise BinwrightError(
            f"knots must be two or more increasing numbers, not [{format_values(numbers)}]"
        )
    return np.array(numbers)


def _assemble_result(
    counts: Counts[Any], link: Link, observed: Loss, fit: KnotFit, shape: str
) -> PiecewiseBinning:
    reserved_table = counts.special_and_missing_counts[:, 0]
    reserved = BinStatistics.from_table(reserved_table, counts.totals)
    reserved_values = link.compute_constants(reserved)
    # Treat each reserved bin as a knot of a second function, to evaluate its loss in the same way.
    positions, is_present = np.arange(float(len(reserved))), reserved.count > 0
    reserved_loss = link.build_loss(positions[is_present], reserved_table[is_present])
    gain = sum(
        loss.expand_at(knots, np.full(len(knots), link.null_value)).loss
        - loss.expand_at(knots, values).loss
        for loss, knots, values in (
            (observed, fit.knots, fit.values),
            (reserved_loss, positions, reserved_values),
        )
    )
    table = np.vstack([counts.count_bins(fit.knots)[:, 0], reserved_table])
    bins = BinStatistics.from_table(table, counts.totals)
    with np.errstate(invalid="ignore"):
        means = np.where(bins.count > 0, bins.mean, np.array(None))
    knots, joined = tuple(fit.knots.tolist()), (None,) * len(reserved)
    return PiecewiseBinning(
        name=counts.name,
        layout=Layout(
            "numerical",
            cuts=knots,
            special=counts.special,
            joined=joined,
            text_format=TextFormat(counts.decimal),
        ),
        target_type="binary" if link.is_logistic else "continuous",
        knot_values=tuple((link.offset + link.scale * fit.values).tolist()),
        reserved_values=tuple((link.offset + link.scale * reserved_values).tolist()),
        baseline=link.offset + link.null_value,
        counts=tuple(bins.count.tolist()),
        observed_means=tuple(means.tolist()),
        trend=shape,
        status="optimal" if fit.is_optimal else "feasible",
        value=gain if link.is_logistic else 2 * gain,
    )
