"""The binnings of a whole table."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import pandas as pd
from numpy.typing import NDArray

from binwright.base.errors import BinwrightError, format_values
from binwright.base.parallel import map_in_parallel
from binwright.core.totals import classify_iv
from binwright.inputs.frames import get_columns, get_common_length
from binwright.results.base import BaseBinning
from binwright.results.binning import Binning
from binwright.results.table_format import TABLE_FORMAT


@dataclass(frozen=True)
class BaseTable[B: BaseBinning]:
    """The behaviour that the tables of all target types share."""

    binnings: dict[str, B]  # each subclass declares it again, with the type to load
    skipped: dict[str, str] = field(default_factory=dict)
    columns: tuple[str, ...] = ()  # all of them, in the table's order

    target_types: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        if not self.columns:
            object.__setattr__(self, "columns", (*self.binnings, *self.skipped))
        if sorted(self.columns) != sorted([*self.binnings, *self.skipped]):
            raise BinwrightError("each column must be either binned or skipped")

    def transform(
        self, X: Any, output: str | None = None, n_jobs: int | None = None
    ) -> dict[str, NDArray[Any]]:
        """Transform each binned feature of `X`, matched by name; other columns are ignored."""
        return map_features(
            lambda binning, column: binning.transform(column, output), self.binnings, X, n_jobs
        )


@dataclass(frozen=True)
class BinnedTable(BaseTable[Binning]):
    """The binning of each column, and why any column has none."""

    binnings: dict[str, Binning]

    target_types = ("binary",)

    def summary(self) -> pd.DataFrame:
        """Return a row for each binned feature, in descending order of IV."""
        rows = [
            (
                name,
                binning.kind,
                binning.iv,
                classify_iv(binning.iv),
                binning.trend,
                binning.n_bins,
                binning.status,
                binning.gap,
            )
            for name, binning in self.binnings.items()
        ]
        names = ["feature", "kind", "iv", "band", "trend", "bins", "status", "gap"]
        frame = pd.DataFrame(rows, columns=names).astype({"gap": float})
        return frame.sort_values("iv", ascending=False, kind="stable", ignore_index=True)

    def to_json(self) -> str:
        return TABLE_FORMAT.dump_model(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> BinnedTable:
        return TABLE_FORMAT.load_model(cls, text)


def map_features[B, R](
    function: Callable[[B, Any], R],
    binnings: Mapping[str, B],
    X: Any,
    n_jobs: int | None = None,
) -> dict[str, R]:
    """Call `function` in parallel on each binning and the column of `X` with its name."""
    columns = get_columns(X)
    if absent := [name for name in binnings if name not in columns]:
        raise BinwrightError(f"the table lacks the fitted columns {format_values(absent)}")
    row_count = get_common_length({name: columns[name] for name in binnings})
    results = map_in_parallel(
        lambda name: function(binnings[name], columns[name]), binnings, n_jobs, row_count
    )
    return dict(zip(binnings, results, strict=True))


def make_output_names(
    features: Collection[str], kept_columns: Collection[str], output: str
) -> list[str]:
    """Return the output name of each feature, suffixed with `_{output}` if it is also kept."""
    names = [f"{name}_{output}" if name in kept_columns else name for name in features]
    if len({*kept_columns, *names}) < len(kept_columns) + len(names):
        raise BinwrightError(
            f"a feature in `keep` is written with the suffix _{output}, which duplicates "
            "another column name; remove the feature from `keep` or rename the other column"
        )
    return names
