import pytest

import binwright as bw


@pytest.fixture(scope="session")
def loans():
    return bw.demo_loans(3000)


@pytest.fixture
def run_obwoe(loans):
    """Return a function that runs one method on the demo loans; keywords are controls."""

    def run_obwoe(features, method="dplc", *, bins=(1, 4), preprocess=True, **control):
        return bw.obwoe(
            loans,
            "outcome",
            features,
            method,
            preprocess,
            min_bins=bins[0],
            max_bins=bins[1],
            positive="default",
            control=control,
        )

    return run_obwoe
