import numpy as np
import pytest

from binwright import stability
from experiments import stability_generators as generators


@pytest.fixture(scope="session")
def drift_table():
    """Features `steady`, `moving` (shifts in period 2), `capped`, `grade`; target `y`; period
    `t`.
    """
    rng = np.random.default_rng(1)
    table = generators.CLEAN["normal"](rng, 2000).rename(columns={"x": "steady"})
    return table.assign(
        moving=rng.normal(size=2000) + (table["t"] >= 2),
        capped=generators.sample_clipped(rng, 2000),
        grade=rng.choice(list("ABC"), 2000),
    )


@pytest.fixture(scope="session")
def drift_panel(drift_table):
    return stability.BootstrapStability().fit_panel(drift_table, "y", "t")
