"""`Grades`: the rating grades of a score, as they are saved with a card."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError, format_values
from binwright.core.layout import Layout
from binwright.results.class_counts import CountPair, build_count_columns
from binwright.results.frame_text import format_frame


@dataclass(frozen=True, repr=False)
class Grades:
    """Score intervals with a probability of default (PD) each, from the lowest risk to the highest.

    Create one with `fit_grades` or `map_grades` of a scorecard.

    Attributes
    ----------
    labels : tuple of str
        The name of each grade.
    cutoffs : tuple of float
        The minimum score of each grade but the last, in descending order.
    probabilities : tuple of float
        The PD of each grade.
    max_probabilities : tuple of float
        The upper PD bounds of a master scale. It is empty for fitted grades.
    counts : tuple of (float, float)
        The non-events and events of each grade. It is empty if the cut-offs have since moved.
    effective_sizes : tuple of float
        The number of independent observations in each grade, which the tests use.

    Examples
    --------
    >>> import binwright as bw
    >>> X = {"grade": ["a"] * 100 + ["b"] * 100}
    >>> y = [0] * 75 + [1] * 25 + [0] * 55 + [1] * 45
    >>> grades = bw.Scorecard().fit(X, y).fit_grades(X, y, max_share=0.5)
    >>> grades.cutoffs, grades.transform([499, 500]).tolist()
    ((500.0,), ['2', '1'])
    """

    labels: tuple[str, ...]
    cutoffs: tuple[float, ...]
    probabilities: tuple[float, ...]
    card_digest: str  # identifies the points that the cut-offs refer to
    max_probabilities: tuple[float, ...] = ()
    has_fixed_probabilities: bool = False  # whether the master scale gave `probabilities`
    counts: tuple[CountPair, ...] = ()
    effective_sizes: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        grade_count = len(self.cutoffs) + 1
        if len(set(self.labels)) != grade_count or len(self.labels) != grade_count:
            raise BinwrightError(
                f"labels must be {grade_count} distinct names, got {format_values(self.labels)}"
            )
        if any(high <= low for high, low in pairwise(self.cutoffs)):
            raise BinwrightError(f"cutoffs must descend, got {format_values(self.cutoffs)}")
        if (
            len(self.probabilities) != grade_count
            or len(self.counts) != len(self.effective_sizes)
            or not {len(self.counts), len(self.max_probabilities)} <= {0, grade_count}
        ):
            raise BinwrightError(f"probabilities and counts must cover all {grade_count} grades")

    @cached_property
    def layout(self) -> Layout:
        """The grades as bins of the score. Its bin order is the reverse of `labels`."""
        return Layout("numerical", self.cutoffs[::-1], closed="left")

    def transform(self, scores: Any) -> pd.Categorical:
        """Return the label of each score's grade. A missing score has a missing grade."""
        # The bin of missing values follows the regular ones, and so gets the code -1.
        codes = len(self.cutoffs) - self.layout.assign_bins(scores, "score")
        return pd.Categorical.from_codes(codes, pd.Index(self.labels), ordered=True)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each grade, with its PD and the one-sided tests that this PD is too low."""
        from scipy.special import betainc

        probabilities = np.array(self.probabilities)
        columns: dict[str, Any] = {
            "grade": self.labels,
            "min_score": [*self.cutoffs, -np.inf],
            "pd": probabilities,
        }
        if self.max_probabilities:
            columns["max_pd"] = self.max_probabilities
        if self.counts:
            columns |= build_count_columns(*np.transpose(self.counts))
            columns["share"] = columns["count"] / columns["count"].sum()
            sizes = np.array(self.effective_sizes)
            events = sizes * columns["event_rate"]
            binomial = betainc(events, sizes - events + 1, probabilities)
            columns["binomial_p_value"] = np.where(events == 0, 1.0, binomial)
            columns["jeffreys_p_value"] = betainc(events + 0.5, sizes - events + 0.5, probabilities)
        return pd.DataFrame(columns)

    @property
    def concentration(self) -> float:
        """The Herfindahl-Hirschman index, the sum of the squared shares; NaN without `counts`."""
        sizes = np.array([sum(pair) for pair in self.counts])
        return float(sizes @ sizes / sizes.sum() ** 2) if self.counts else np.nan

    def __repr__(self) -> str:
        return format_frame(self.table)
