import pytest

import binwright as bw


@pytest.fixture(scope="session")
def loans():
    """The demonstration table, with a 0/1 column `bad`. Tests must not mutate it."""
    table = bw.demo_loans(rows=4000)
    return table.assign(bad=(table.pop("outcome") == "Default").astype(int))
