"""The `control` mapping of `obwoe`: its keys, their defaults and their valid values."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import Annotated, Any, Literal

from binwright.base.arrays import Kind
from binwright.base.errors import BinwrightError, make_unknown_name_error
from binwright.base.validation import Bounds, check_number, check_values
from binwright.core.problem import MAX_CANDIDATES

TREND_BY_DIRECTION = {"increase": "ascending", "decrease": "descending"}

type Share = Annotated[float, Bounds(0, 1)]
type PositiveShare = Annotated[float, Bounds(1e-12, 1)]
type NonNegative = Annotated[float, Bounds(0)]
type PositiveCount = Annotated[int, Bounds(1)]


@dataclass(frozen=True, kw_only=True)
class Control:
    """The controls of docs/reference/obwoe.md. `penalty` is the key `lambda`, a Python keyword."""

    bin_cutoff: Share = 0.05
    min_bin_size: Share = 0.05
    cat_cutoff: Share = 0.05
    min_bads: Share = 0.05
    pvalue_threshold: PositiveShare = 0.05
    max_n_prebins: Annotated[int, Bounds(2, MAX_CANDIDATES)] = 20
    is_monotonic: bool = True
    monotonicity_direction: Literal["increase", "decrease"] | None = None
    penalty: float = 0.1
    min_iv_gain: NonNegative = 0.01
    max_depth: PositiveCount = 10
    num_miss_value: float = -999.0
    char_miss_value: str = "N/A"
    outlier_process: bool = False
    outlier_method: Literal["iqr", "zscore", "grubbs"] = "iqr"
    iqr_k: NonNegative = 1.5
    zscore_threshold: NonNegative = 3.0
    grubbs_alpha: PositiveShare = 0.05
    population_size: Annotated[int, Bounds(2)] = 50
    max_generations: PositiveCount = 100
    mutation_rate: Share = 0.1
    initial_temperature: NonNegative = 1.0
    cooling_rate: PositiveShare = 0.995
    max_iterations: PositiveCount = 1000
    n_threads: PositiveCount = 1
    include_upper_bound: bool = True
    bin_separator: str = "%;%"
    explicit_fields: frozenset[str] = frozenset()  # the fields that the caller set

    @property
    def explicit_shares(self) -> list[float]:
        return [
            getattr(self, name) for name in self.explicit_fields & {"bin_cutoff", "min_bin_size"}
        ]

    @property
    def min_share(self) -> float:
        return max(self.explicit_shares, default=self.bin_cutoff)

    @property
    def trend(self) -> str:
        if self.monotonicity_direction:
            return TREND_BY_DIRECTION[self.monotonicity_direction]
        return "monotone" if self.is_monotonic else "none"

    def get_fill_value(self, kind: Kind) -> float | str:
        return self.num_miss_value if kind == "numerical" else self.char_miss_value

    @property
    def outlier_parameter(self) -> float:
        """The parameter of the selected `outlier_method`."""
        parameters = {
            "iqr": self.iqr_k,
            "zscore": self.zscore_threshold,
            "grubbs": self.grubbs_alpha,
        }
        return parameters[self.outlier_method]


FIELD_BY_KEY = {
    "lambda" if field.name == "penalty" else field.name: field.name
    for field in fields(Control)
    if field.name != "explicit_fields"
}


def read_control(mapping: Mapping[str, Any] | None) -> Control:
    """Validate the `control` argument. A value of None selects the default, as `NULL` does in R."""
    if not isinstance(mapping, Mapping | None):
        raise BinwrightError(
            f"control must be a mapping such as {{'min_bads': 0}}, not {mapping!r}"
        )
    values = {}
    for key, value in (mapping or {}).items():
        if key not in FIELD_BY_KEY:
            raise make_unknown_name_error("control", key, FIELD_BY_KEY)
        if value is not None:
            _check_control(key, value)
            values[FIELD_BY_KEY[key]] = value
    control = Control(**values, explicit_fields=frozenset(values))
    if control.monotonicity_direction and not control.is_monotonic:
        raise BinwrightError(
            f"monotonicity_direction={control.monotonicity_direction!r} requires a monotonic "
            "trend, but is_monotonic is false; remove one of the two controls"
        )
    return control


def _check_control(key: str, value: Any) -> None:
    if key == "lambda":  # the error must name the key, not the field `penalty`
        check_number(key, value, Real, 0)
    elif key == "num_miss_value":  # NaN is valid here, but is outside every `Bounds`
        if not isinstance(value, Real):
            raise BinwrightError(f"{key} must be a number, not {value!r}")
    elif key in {"char_miss_value", "bin_separator"}:
        if not isinstance(value, str):
            raise BinwrightError(f"{key} must be text, not {value!r}")
    else:
        check_values(Control, {key: value})
