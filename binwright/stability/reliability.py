"""`ReliabilityScorer`: one grade from stability, importance, coverage and consistency."""

import math
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.base.validation import Bounds, check_fields
from binwright.inputs.columns import read_numbers
from binwright.inputs.frames import get_column, get_columns
from binwright.stability.subscripts import SubscriptableResult

_INPUT_COLUMNS = "complexity_score", "importance_rank", "coverage_ratio", "cross_seed_std"
_COMPONENTS = "stability", "importance", "coverage", "consistency"
_MIN_SCORE_BY_GRADE = {"A": 0.80, "B": 0.65, "C": 0.50, "D": 0.35}


@dataclass(frozen=True)
class ReliabilityConfig:
    """The weights and scales of `ReliabilityScorer`.

    Parameters
    ----------
    stability_weight : float, default 0.4
        The weight of the stability component. The four weights must sum to 1.
    importance_weight : float, default 0.3
        The weight of the importance component.
    coverage_weight, consistency_weight : float, default 0.15
        The weights of the other two components.
    normalization_method : {"minmax", "rank", "zscore"}, default "minmax"
        How `compute_panel` scales its inputs: by the fixed limits, or relative to the panel.
    complexity_max : float, default 0.25
        The complexity score whose component is 0.
    max_rank : float, default 20
        The importance rank whose component is 0.
    std_max : float, default 0.1
        The standard deviation whose component is 0.

    Examples
    --------
    >>> ReliabilityConfig(stability_weight=0.5, importance_weight=0.2).weights
    [0.5, 0.2, 0.15, 0.15]
    """

    stability_weight: Annotated[float, Bounds(0, 1)] = 0.40
    importance_weight: Annotated[float, Bounds(0, 1)] = 0.30
    coverage_weight: Annotated[float, Bounds(0, 1)] = 0.15
    consistency_weight: Annotated[float, Bounds(0, 1)] = 0.15
    normalization_method: Literal["minmax", "rank", "zscore"] = "minmax"
    complexity_max: Annotated[float, Bounds(1e-9)] = 0.25
    max_rank: Annotated[float, Bounds(2)] = 20
    std_max: Annotated[float, Bounds(1e-9)] = 0.10

    def __post_init__(self) -> None:
        check_fields(self)
        if not math.isclose(sum(self.weights), 1, abs_tol=1e-6):
            raise BinwrightError(
                "stability_weight, importance_weight, coverage_weight and consistency_weight "
                f"must sum to 1, not {sum(self.weights):g}"
            )

    @property
    def weights(self) -> list[float]:
        return [getattr(self, f"{component}_weight") for component in _COMPONENTS]


@dataclass(frozen=True)
class ReliabilityResult(SubscriptableResult):
    """The reliability of one feature.

    Attributes
    ----------
    overall_score : float
        The weighted sum of the components.
    grade : str
        "A" from 0.80, "B" from 0.65, "C" from 0.50, "D" from 0.35, otherwise "F".
    stability_component, importance_component, coverage_component, consistency_component : float
        Each from 0 to 1; 0.5 if its input is missing.
    """

    overall_score: float
    grade: str
    stability_component: float
    importance_component: float
    coverage_component: float
    consistency_component: float


class ReliabilityScorer:
    """Combine stability, importance, coverage and consistency into one grade.

    Parameters
    ----------
    config : ReliabilityConfig, optional
        The weights and scales.

    Examples
    --------
    >>> ReliabilityScorer().compute(0.05, 5, 0.9, 0.02).grade
    'A'
    """

    def __init__(self, config: ReliabilityConfig | None = None) -> None:
        self.config = config or ReliabilityConfig()

    def compute(
        self,
        complexity_score: float,
        importance_rank: float,
        coverage_ratio: float,
        cross_seed_std: float,
    ) -> ReliabilityResult:
        """Grade one feature against the fixed scales; ranks and z-scores need `compute_panel`.

        Parameters
        ----------
        complexity_score : float
            The feature's complexity score.
        importance_rank : float
            Its rank by importance, starting at 1.
        coverage_ratio : float
            The share of its metric values that are not NaN.
        cross_seed_std : float
            The standard deviation of its score over seeds.

        Returns
        -------
        ReliabilityResult
        """
        values = complexity_score, importance_rank, coverage_ratio, cross_seed_std
        inputs = _read_inputs(
            {name: [value] for name, value in zip(_INPUT_COLUMNS, values, strict=True)}
        )
        return self._build_result(self._compute_components(inputs, "minmax")[0])

    def compute_panel(self, frame: Any) -> pd.DataFrame:
        """Return `frame`, which has a column per parameter of `compute`, with the results added."""
        columns = get_columns(frame)
        components = self._compute_components(
            _read_inputs(columns), self.config.normalization_method
        )
        results = [asdict(self._build_result(row)) for row in components]
        table = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(columns)
        names = ReliabilityResult.__match_args__
        return table.assign(**{name: [row[name] for row in results] for name in names})

    def _compute_components(self, inputs: pd.DataFrame, method: str) -> Any:
        config, penalties = self.config, inputs.drop(columns="coverage_ratio")
        if method == "minmax":
            scales = [config.complexity_max, config.max_rank - 1, config.std_max]
            ratios = (penalties - [0, 1, 0]) / scales
        elif method == "rank":
            ratios = (penalties.rank() - 1) / (penalties.count() - 1)
        else:
            std = penalties.std().where(penalties.nunique() > 1)
            ratios = ((penalties - penalties.mean()) / std).map(NormalDist().cdf)
        components = (1 - ratios).assign(coverage_ratio=inputs["coverage_ratio"])
        return components[list(_INPUT_COLUMNS)].clip(0, 1).fillna(0.5).to_numpy()

    def _build_result(self, components: Any) -> ReliabilityResult:
        score = round(float(np.dot(components, self.config.weights)), 12)
        grade = next(
            (grade for grade, min_score in _MIN_SCORE_BY_GRADE.items() if score >= min_score), "F"
        )
        return ReliabilityResult(score, grade, *components.tolist())


def _read_inputs(columns: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: read_numbers(get_column(columns, name), name) for name in _INPUT_COLUMNS}
    )
