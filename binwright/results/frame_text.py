"""A table as text, for the `repr` of a result."""

from typing import Any

import pandas as pd


def format_frame(frame: pd.DataFrame, **options: Any) -> str:
    """Return `frame` with four decimals and no index. `options` are those of `to_string`."""
    with pd.option_context("display.precision", 4):
        return frame.to_string(**{"index": False, "na_rep": "-", **options})
