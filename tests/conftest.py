import gc
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

import binwright as bw
from experiments import tables

pytest_plugins = ["tests.commands", "tests.databases"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# With every peer library imported, a full garbage collection takes half a second.
gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def data_directory():
    """The directory of the nine public tables."""
    if not tables.DATA_DIRECTORY.is_dir():
        pytest.skip("the public tables are not in ../shared/data; see docs/benchmarks/data.md")
    return tables.DATA_DIRECTORY


@pytest.fixture(scope="session")
def real_table(data_directory):
    """`real_table("hmeq")` has `.X`, `.y` and `.dates`. Tests must not mutate it."""
    return cache(lambda name: tables.load_dataset(name, data_directory))


@pytest.fixture(params=tables.TARGETS)
def each_real_table(request, real_table):
    return real_table(request.param)


@pytest.fixture(scope="session")
def loans():
    """Features and a 0/1 target. Tests must not mutate them."""
    table = bw.demo_loans(4000).drop(columns="application_date")
    return table.drop(columns="outcome"), (table["outcome"] == "Default").to_numpy(int)


@pytest.fixture(scope="session")
def card(loans):
    return bw.Scorecard(special=[-9]).fit(*loans)
