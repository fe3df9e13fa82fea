"""The four tables that `obwoe` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from binwright.fitting.trials import Trial
from binwright.inputs.columns import Column
from binwright.r_style.gains import build_gains_columns
from binwright.r_style.preprocessing import fill_missing_values
from binwright.results.binning import Binning


@dataclass(frozen=True, eq=False, repr=False)
class ObwoeResult:
    """The result of `obwoe`. Each field is also accessible by key, as in `result["woebin"]`.

    Attributes
    ----------
    woebin : pandas.DataFrame
        The gains table, with one row per nonempty bin of each feature.
    data : pandas.DataFrame
        The target, and the value, bin and WoE of each feature, with one row per input row.
    report_best_model : pandas.DataFrame
        One row per feature and successful method, best first.
    report_preprocess : pandas.DataFrame
        Missing and outlier counts, and statistics before and after clipping.
    binnings : dict of str to Binning
        The selected binning of each feature.
    skipped : dict of str to str
        The reason for each feature that was not binned.
    """

    woebin: pd.DataFrame
    data: pd.DataFrame
    report_best_model: pd.DataFrame
    report_preprocess: pd.DataFrame
    binnings: dict[str, Binning]
    skipped: dict[str, str]

    def __getitem__(self, field: str) -> Any:
        return vars(self)[field]

    def __repr__(self) -> str:
        best_models = self.report_best_model.drop_duplicates("feature")
        summary = best_models[["feature", "model_method", "total_iv", "total_bins", "status"]]
        return "\n".join(
            [
                summary.to_string(index=False, float_format="{:.4f}".format),
                *(f"Skipped {name!r}: {reason}" for name, reason in self.skipped.items()),
                f"Fields: {', '.join(vars(self))}",
            ]
        )


@dataclass(frozen=True)
class BinnedFeature:
    binning: Binning
    trials: list[Trial]  # best first
    labels: list[str]
    fill_value: float | str | None
    raw: Column
    clipped: Column


def build_woebin_table(features: Sequence[BinnedFeature]) -> pd.DataFrame:
    parts = [build_gains_columns(feature.binning, feature.labels) for feature in features]
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def build_data_table(name: str, target: Any, features: Sequence[BinnedFeature]) -> pd.DataFrame:
    """Build the `data` table, which keeps the index of a pandas `target`."""
    if not isinstance(target, pd.Series):
        target = pd.Series(np.asarray(target))
    named_columns = [
        (name, target.array.copy()),
        *(pair for feature in features for pair in _generate_data_columns(feature)),
    ]
    frame = pd.DataFrame(dict(enumerate(values for _, values in named_columns)), copy=False)
    return frame.set_axis([name for name, _ in named_columns], axis="columns").set_axis(
        target.index
    )


def build_model_report(features: Sequence[BinnedFeature]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "feature": binning.name,
            "model_method": trial.method,
            "total_iv": binning.value,
            "total_bins": binning.n_bins,
            "is_monotonic": binning.n_bins < 2 or binning.trend in {"ascending", "descending"},
            "total_zero_pos": sum(neg > 0 and pos == 0 for neg, pos in binning.counts),
            "total_zero_neg": sum(pos > 0 and neg == 0 for neg, pos in binning.counts),
            "status": trial.status,
            "seconds": trial.seconds,
        }
        for feature in features
        for trial in feature.trials
        if (binning := trial.binning)
    )


def _generate_data_columns(feature: BinnedFeature) -> Iterator[tuple[str, Any]]:
    binning = feature.binning
    bin_indices = binning.transform(feature.raw, "index")
    is_nonempty = np.any(binning.counts, axis=1)
    labels = np.array(feature.labels, object)[is_nonempty]
    yield f"{binning.name}.feature", fill_missing_values(feature.clipped, feature.fill_value)
    yield (
        f"{binning.name}.bin",
        pd.Categorical.from_codes((is_nonempty.cumsum() - 1)[bin_indices], labels),
    )
    yield f"{binning.name}.woe", np.array(binning.woe)[bin_indices]
