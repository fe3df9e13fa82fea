"""Recovery: how near the fitted cuts, trend, WoE and IV come to a known truth."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import binwright as bw
from binwright.benchmark import GroundTruth
from binwright.benchmark.tasks import Row, Tasks
from experiments import peer
from experiments.studies import compared_methods
from experiments.studies.compared_methods import DEFAULT, PEER
from experiments.studies.setting import Setting

# No cut is at a round rank, which would favour methods that start from quantiles.
TRUTHS = {
    "staircase": GroundTruth("ascending", (0.23, 0.57, 0.83), (0.0, 0.5, 1.0, 1.5)),
    "threshold": GroundTruth("descending", (0.37,), (1.0, 0.0)),
    "valley": GroundTruth("valley", (0.27, 0.71), (1.0, 0.0, 0.8)),
    "smooth": GroundTruth("ascending", slope=0.5),
    "noise": GroundTruth("none"),
}
SIGNIFICANCE_VARIANT = f"{DEFAULT}, max_pvalue=0.001"
# Every method runs at this number of rows and event rate; three variants run at all of them.
REFERENCE_DESIGN = 5000, 0.1


def tasks(setting: Setting) -> Tasks:
    sizes = setting.select_size((1000, 5000, 25_000), (1000, 5000))
    rates = setting.select_size((0.02, 0.1, 0.3), (0.1,))
    truths = setting.select_size(TRUTHS, ("threshold", "noise"))
    return {
        f"{truth} {row_count} {rate}": partial(run_scenario, setting, truth, row_count, rate)
        for truth, row_count, rate in product(truths, sizes, rates)
    }


def run_scenario(setting: Setting, name: str, row_count: int, rate: float) -> Iterator[Row]:
    truth = replace(TRUTHS[name], event_rate=rate)
    rng = setting.rng("recovery", name, row_count, rate)
    options_by_method: dict[str, dict[str, Any]] = {
        DEFAULT: {},
        SIGNIFICANCE_VARIANT: {"max_pvalue": 0.001},
    }
    if (row_count, rate) == REFERENCE_DESIGN:
        options_by_method |= {
            method: {"method": method} for method in compared_methods.get_methods("numerical")
        }
    for sample in range(setting.select_size(12, 1)):
        x, y = truth.draw_sample(rng, row_count)
        keys = {"truth": name, "rows": row_count, "rate": rate, "sample": sample}
        for method, options in (
            options_by_method | {PEER: peer.get_bin_options(peer.fit_column(x, y))}
        ).items():
            yield keys | {"method": method} | compute_errors(bw.fit(x, y, **options), truth)


def compute_errors(binning: bw.Binning, truth: GroundTruth) -> Row:
    errors = truth.measure_recovery(binning)
    return {"bins": binning.n_bins} | {name: round(error, 4) for name, error in errors.items()}
