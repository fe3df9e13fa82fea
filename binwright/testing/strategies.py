"""Hypothesis strategies for small columns and for binning options."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray

from binwright.aggregation.target_reader import TargetType
from binwright.base.arrays import Floats, Kind
from binwright.core.objectives import OBJECTIVES
from binwright.core.trend import TRENDS


@dataclass(frozen=True)
class Sample:
    """A generated column with its target.

    Attributes
    ----------
    x : numpy.ndarray
        The feature values.
    y : numpy.ndarray
        The target: 0 and 1, real numbers, or the classes 0, 1 and 2.
    weights : numpy.ndarray or None
        The row weights.
    """

    x: NDArray[Any]
    y: NDArray[Any]
    weights: Floats | None = None

    def __getitem__(self, rows: Any) -> Sample:
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.x[rows], self.y[rows], weights)


@st.composite
def samples(
    draw: st.DrawFn,
    kind: Kind = "numerical",
    max_cells: int = 8,
    target_type: TargetType = "binary",
) -> Sample:
    """Generate samples with every class, ties, pure cells, missing values and weights.

    Parameters
    ----------
    kind : {"numerical", "categorical"}, default "numerical"
        The column kind.
    max_cells : int, default 8
        Maximum number of distinct values.
    target_type : {"binary", "continuous", "multiclass"}, default "binary"
        The type of the target.

    Returns
    -------
    hypothesis.strategies.SearchStrategy
        A strategy for `Sample`.

    Examples
    --------
    >>> from hypothesis import find
    >>> sample = find(samples("categorical"), lambda sample: True)
    >>> sorted(set(sample.y.tolist()))
    [0, 1]
    """
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    cell_count = draw(st.integers(1, max_cells) | st.just(max_cells))
    sizes = rng.integers(1, draw(st.sampled_from([3, 12, 80])), cell_count + 1, endpoint=True)
    sizes[-1] *= draw(st.booleans())  # the missing rows
    rates = np.clip(rng.uniform(-0.2, 1.2, cell_count + 1), 0, 1) * draw(st.sampled_from([1, 0.3]))
    if draw(st.booleans()):
        rates[:-1] = np.sort(rates[:-1])[:: draw(st.sampled_from([1, -1]))]
    values: NDArray[Any] = np.append(rng.integers(1, 30, cell_count).cumsum() / 8 - 3, np.nan)
    if kind == "categorical":
        values = np.array([*(f"level {cell}" for cell in range(cell_count)), None])
    cell_indices = np.append(
        np.repeat(np.arange(cell_count + 1), sizes), rng.integers(cell_count, size=2)
    )
    y = (rng.random(len(cell_indices)) < rates[cell_indices]).astype(np.int64)
    y[-2:] = 0, 1
    weights = rng.uniform(0.2, 3, len(y)) if draw(st.sampled_from([False, False, True])) else None
    if target_type == "continuous":
        outcomes = (y + rng.normal(0, 0.3, len(y))) * draw(st.sampled_from([1, 1e4]))
        return Sample(values[cell_indices], outcomes, weights)
    if target_type == "multiclass":
        is_third_class = rng.random(len(y)) < rng.random(cell_count + 1)[cell_indices]
        y[:-2][(is_third_class & (y == 0))[:-2]] = 2
        y[0] = 2
    return Sample(values[cell_indices], y, weights)


@st.composite
def constraint_options(draw: st.DrawFn, target_type: TargetType = "binary") -> dict[str, Any]:
    """Generate options of `bw.fit`: a trend, and a subset of the objective and constraints."""
    max_bins = draw(st.integers(1, 5) | st.just(4))
    required: dict[str, st.SearchStrategy[Any]] = {
        "max_bins": st.just(max_bins),
        "trend": st.sampled_from(list(TRENDS)),
        "min_share": st.sampled_from([0.05, 0, 0.15]),
        "min_level_rows": st.sampled_from([1, 10]),
    }
    optional = {
        "objective": st.sampled_from(
            [name for name, objective in OBJECTIVES.items() if "binary" in objective.targets]
        ),
        "min_bins": st.integers(1, max_bins),
        "max_share": st.sampled_from([0.7, 0.9]),
        "min_events": st.sampled_from([0, 1, 4]),
        "min_non_events": st.sampled_from([0, 1, 4]),
        "min_rate_gap": st.sampled_from([0.02, 0.15]),
        "max_pvalue": st.sampled_from([0.5, 0.05]),
    }
    if target_type != "binary":
        del optional["objective"]
        required["target_type"] = st.just(target_type)
    if target_type == "multiclass" and draw(st.booleans()):
        required["event"] = st.just(1)
    elif target_type != "binary":
        del optional["min_events"], optional["min_non_events"]
        if target_type == "multiclass":  # without an event class, there is no rate to constrain
            del required["trend"], optional["min_rate_gap"]
    selected_names = draw(st.lists(st.sampled_from(list(optional)), max_size=3, unique=True))
    return draw(st.fixed_dictionaries(required | {name: optional[name] for name in selected_names}))
