"""The bound for peaks and valleys, against the dynamic program on every cut."""

import numpy as np
import pytest

import binwright as bw
from binwright.formulations import DynamicProgram


@pytest.mark.parametrize("objective", ["iv", "js", "hellinger", "log_likelihood"])
@pytest.mark.parametrize("trend", ["peak", "valley", "auto"])
def test_bound_covers_the_optimum_over_all_cuts(trend, objective):
    for seed in range(24):
        rng = np.random.default_rng(seed)
        row_count = rng.choice([40, 200, 3000])
        x = rng.integers(0, 150, row_count)
        rates = np.clip(
            rng.uniform(-0.1, 0.5) + rng.uniform(0, 1) * np.sin(x / rng.uniform(10, 50)), 0, 1
        )
        y = np.append(rng.random(row_count - 2) < rates[:-2], [False, True])
        options = {
            "trend": trend,
            "objective": objective,
            "weights": rng.uniform(0.1, 3, row_count) if seed % 2 else None,
            "min_share": rng.choice([0, 0.05, 0.2]),
            "max_bins": int(rng.integers(2, 7)),
            **({"min_events": 0, "min_non_events": 0} if seed % 3 == 0 else {}),
        }
        # A poor solution must not hide a bound that is too low.
        binning = bw.fit(x, y, candidates=5, **options)
        if trend == "auto":
            if binning.trend not in {"peak", "valley"}:
                continue
            options["trend"] = "valley" if binning.trend == "peak" else "peak"
        best = bw.fit(x, y, method=DynamicProgram(all_cuts_up_to=200), **options)
        assert binning.bound >= best.value - 1e-10


@pytest.mark.parametrize("row_count", [2_000, 50_000])
@pytest.mark.parametrize(("sign", "shape"), [(1, "valley"), (-1, "peak")])
def test_default_fit_has_a_tight_bound(sign, shape, row_count):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count)
    binning = bw.fit(x, rng.random(row_count) < 1 / (1 + np.exp(1 - sign * 0.6 * np.abs(x))))
    assert binning.trend == shape
    assert 0 <= binning.gap <= 0.02
