"""`obwoe(method="auto")`, which runs every method, against optbinning's `BinningProcess`."""

from collections.abc import Iterator

from optbinning import BinningProcess

import binwright as bw
from experiments import tables
from experiments.timing import SpeedComparison, measure_seconds

MIN_AUTO_SPEEDUP = 1
TARGET_SPEEDUPS = {
    "german_credit": MIN_AUTO_SPEEDUP,
    "give_me_some_credit": MIN_AUTO_SPEEDUP,
    "lending_club": None,
}


def benchmark_table(name: str) -> Iterator[SpeedComparison]:
    """The peer runs with its defaults, and then within limits like those of obwoe."""
    table = tables.load_dataset(name)
    frame, features = table.X.assign(event=table.y), list(table.X)
    categorical_features = [
        feature for feature in features if table.X[feature].dtype.kind not in "iuf"
    ]

    def time_obwoe(method: str) -> float:
        return measure_seconds(
            lambda: bw.obwoe(frame, "event", method=method, progress=False, trace=False), 0.5, 2
        )

    def time_peer(**constraints: object) -> float:
        process = BinningProcess(
            features, categorical_variables=categorical_features, **constraints
        )
        return measure_seconds(lambda: process.fit(table.X, table.y), 0.5, 2)

    matching_constraints = {
        "max_n_bins": 4,
        "min_bin_size": 0.05,
        "binning_fit_params": {name: {"monotonic_trend": "auto_asc_desc"} for name in features},
    }
    auto_seconds, default_seconds, constrained_seconds = (
        time_obwoe("auto"),
        time_peer(),
        time_peer(**matching_constraints),
    )
    yield SpeedComparison(
        f"obwoe auto, {name}",
        "BinningProcess",
        auto_seconds,
        default_seconds,
        TARGET_SPEEDUPS[name],
    )
    yield SpeedComparison(
        f"obwoe auto, {name}",
        "the same, 4 monotone",
        auto_seconds,
        constrained_seconds,
        TARGET_SPEEDUPS[name],
    )
    yield SpeedComparison(
        f"obwoe dplc, {name}", "the same, 4 monotone", time_obwoe("dplc"), constrained_seconds
    )


if __name__ == "__main__":
    for table_name in TARGET_SPEEDUPS:
        for ratio in benchmark_table(table_name):
            print(ratio, flush=True)
