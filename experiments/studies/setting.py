"""The configuration of a run: its tables, its size and its seed."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn import datasets

import binwright as bw
from binwright.benchmark.instances import make_rng
from experiments import peer, tables
from experiments.tables import Dataset

ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Setting:
    data: Path | None = None
    quick: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if missing_files := [file.name for file in self.files if not file.is_file()]:
            raise bw.BinwrightError(
                f"{self.data} lacks {', '.join(missing_files)}; see docs/benchmarks/data.md"
            )
        if not 0 <= self.seed < 2**32:
            raise bw.BinwrightError(f"the seed must be from 0 to 2**32 - 1, not {self.seed}")

    @property
    def label(self) -> str:
        """Results belong together if their labels are equal."""
        size = "quick" if self.quick else "full"
        return f"{'public' if self.data else 'built-in'}-{size}-seed{self.seed}"

    @property
    def files(self) -> list[Path]:
        return [self.data / f"{name}.csv.gz" for name in tables.TARGETS] if self.data else []

    @cached_property
    def tables(self) -> list[Dataset]:
        datasets = (
            [tables.load_dataset(name, self.data) for name in tables.TARGETS]
            if self.data
            else _load_built_in_datasets()
        )
        if self.quick:
            return [
                _select_quick_columns(self.subsample(600, table))
                for table in (datasets[0], datasets[-1])
            ]
        return datasets

    def select_size[T](self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def rng(self, *purpose: object) -> np.random.Generator:
        return make_rng(self.seed, *purpose)

    def subsample(self, max_rows: int, table: Dataset) -> Dataset:
        """Return at most `max_rows` random rows of `table`, in their original order."""
        return table.sample_rows(max_rows, self.rng(table.name))


def _load_built_in_datasets() -> list[Dataset]:
    loans = bw.demo_loans()
    dates, outcome = loans.pop("application_date"), loans.pop("outcome")
    cancer, is_benign = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    diabetes, progression = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    return [
        Dataset("demo_loans", loans, (outcome == "Default").to_numpy(np.int64), dates),
        Dataset("diabetes", diabetes, (progression > progression.median()).to_numpy(np.int64)),
        Dataset("breast_cancer", cancer, (is_benign == 0).to_numpy(np.int64)),
    ]


def _select_quick_columns(table: Dataset) -> Dataset:
    text_columns = [name for name, x in table.X.items() if peer.is_text(x)]
    columns = [*table.X.columns.drop(text_columns)[:2], *text_columns[:1]]
    return Dataset(table.name, table.X[columns], table.y, table.dates)
