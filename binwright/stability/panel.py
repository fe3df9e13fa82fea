"""The stability results of several features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from binwright.base.arrays import Floats
from binwright.stability.results import FeatureMeta, PermutationResult
from binwright.stability.subscripts import SubscriptableResult
from binwright.stability.weights import METRICS_BY_CATEGORY


@dataclass(frozen=True, eq=False, repr=False)
class PanelResult[R: PermutationResult](SubscriptableResult):
    """The result of `fit_panel`.

    Attributes
    ----------
    results : dict
        The result of each analysed feature, by name.
    skipped : dict of str
        The reason why each remaining feature could not be analysed.
    """

    results: dict[str, R]
    skipped: dict[str, str]

    @property
    def sample(self) -> FeatureMeta:
        """The `meta` of one feature, for the shared row count, event rate and periods."""
        return next(iter(self.results.values())).meta

    @cached_property
    def summary(self) -> pd.DataFrame:
        """One row per feature, in ascending order of complexity score."""
        results = self.results.values()
        p_values = np.array([result.p_value for result in results])
        frame = pd.DataFrame(
            {
                "feature": pd.array(list(self.results), dtype="str"),
                "complexity_score": [result.complexity_score for result in results],
                **{
                    category: [result.complexity_scores[category] for result in results]
                    for category in METRICS_BY_CATEGORY
                },
                "volume_score": [result.volume_score for result in results],
                "band": pd.array([result.band for result in results], dtype="str"),
                "p_value": p_values,
                "q_value": compute_q_values(p_values),
                "significant": np.array([result.significant for result in results], bool),
                "censoring_flag": np.array([result.censoring_flag for result in results], bool),
            }
        )
        sort_columns = ["complexity_score", "volume_score", "feature"]
        return frame.sort_values(sort_columns, ignore_index=True)

    def __repr__(self) -> str:
        return f"PanelResult({len(self.results)} results, skipped={list(self.skipped)})"


def compute_q_values(p_values: Floats) -> Floats:
    """Return the p-values adjusted by the Benjamini-Hochberg procedure."""
    # SciPy has this, but importing scipy.stats takes longer than a whole panel.
    descending_order = np.argsort(-p_values)
    scaled = p_values[descending_order] * len(p_values) / np.arange(len(p_values), 0, -1)
    return np.minimum.accumulate(scaled)[np.argsort(descending_order)]
