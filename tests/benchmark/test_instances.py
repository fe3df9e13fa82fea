import numpy as np
import pytest

import binwright as bw
from binwright import benchmark
from binwright.benchmark.families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_large_sample_matches_its_ground_truth(family):
    (instance,) = benchmark.generate_instances(1, families=family, row_count=400_000)
    truth = instance.truth
    binning = bw.fit(instance.x, instance.y, cuts=truth.cuts)
    assert instance.y.mean() == pytest.approx(0.2, abs=0.002)
    assert binning.woe[: binning.n_bins] == pytest.approx(truth.woe, abs=0.05)
    if family != "smooth":
        errors = truth.measure_recovery(binning)
        assert errors["trend_found"] == 1
        assert errors["woe_error"] < 0.025
        assert abs(errors["iv_error"]) < 0.012


def test_cut_error_is_a_share_of_the_population():
    truth = benchmark.GroundTruth("descending", (0.37,), (1.0, 0.0))
    x, y = truth.draw_sample(np.random.default_rng(0), 1000)
    errors = [truth.measure_recovery(bw.fit(x, y, cuts=cuts))["cut_error"] for cuts in ([1], [])]
    assert errors == pytest.approx([0.13, 0.37])


def test_instances_depend_on_the_seed_but_not_on_the_count():
    few, many = benchmark.generate_instances(3, seed=1), benchmark.generate_instances(20, seed=1)
    assert all(np.array_equal(a.x, b.x) for a, b in zip(few, many, strict=False))
    assert len({instance.name for instance in many}) == 20
    assert benchmark.generate_instances(1, seed=2)[0].truth != few[0].truth


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"families": "spikes"}, "did you mean 'spike'"),
        ({"families": []}, "families is empty"),
        ({"count": 0}, "count must be"),
        ({"event_rate": 1}, "event_rate must be"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(bw.BinwrightError, match=message):
        benchmark.generate_instances(**arguments)
