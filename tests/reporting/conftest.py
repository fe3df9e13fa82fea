import pytest
from playwright.sync_api import sync_playwright

import binwright as bw
from tests.programs import find_program

OFFLINE_BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = find_program("chromium", "chromium")
    with sync_playwright() as playwright:
        yield (
            instance := playwright.chromium.launch(
                executable_path=chromium, args=OFFLINE_BROWSER_FLAGS
            )
        )
        instance.close()


@pytest.fixture(scope="session")
def loans():
    """Features, 0/1 outcomes and years. Tests must not mutate them."""
    table = bw.demo_loans(8000)
    y = (table.pop("outcome") == "Default").to_numpy().astype(int)
    years = table.pop("application_date").dt.year.to_numpy()
    return table, y, years


@pytest.fixture(scope="session")
def card(loans):
    """A scorecard fitted on the first half of `loans`."""
    X, y, _ = loans
    return bw.Scorecard(overrides={"bureau_score": {"special": [-9]}}).fit(X[:4000], y[:4000])
