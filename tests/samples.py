"""Small columns whose expected WoE and IV follow directly from their counts."""

import numpy as np

THREE_GROUP_WOE = (-1.5041, -0.1542, 1.0986)
THREE_GROUP_IV = 0.9736


def make_rows(*groups):
    """Return lists x and y for groups of the form (value, row count, event count)."""
    x = [value for value, row_count, _ in groups for _ in range(row_count)]
    y = [
        int(index < event_count)
        for _, row_count, event_count in groups
        for index in range(row_count)
    ]
    return x, y


def make_three_groups(values=(1, 2, 3), *extra_groups):
    """Return x and y for three groups of 40 rows with 4, 12 and 24 events, plus `extra_groups`."""
    return make_rows(*zip(values, (40, 40, 40), (4, 12, 24), strict=True), *extra_groups)


def assert_close(actual, expected):
    """Assert equality to the four decimals in which the expected values are written."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=6e-5)
