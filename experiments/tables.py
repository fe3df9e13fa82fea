"""The nine public tables of the experiments and tests, credited in docs/benchmarks/data.md."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DATA_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "data"

_CHARGED_OFF = ("Charged Off", "Does not meet the credit policy. Status:Charged Off")
# The target of each table, and its event labels. `ames` has no two-class target of its own.
TARGETS: dict[str, tuple[str, tuple[object, ...]]] = {
    "german_credit": ("credit_risk", (0,)),
    "hmeq": ("BAD", (1,)),
    "heloc": ("RiskPerformance", ("Bad",)),
    "taiwan_default": ("default_payment_next_month", (1,)),
    "bank_marketing": ("y", ("yes",)),
    "telco_churn": ("Churn", ("Yes",)),
    "ames": ("Sale_Price", ()),
    "give_me_some_credit": ("SeriousDlqin2yrs", (1,)),
    "lending_club": ("loan_status", _CHARGED_OFF),
}


@dataclass(frozen=True)
class Dataset:
    name: str
    X: pd.DataFrame
    y: NDArray[np.int64]
    dates: pd.Series | None = None  # when each loan was issued

    def sample_rows(self, max_rows: int, seed: int | np.random.Generator = 0) -> Dataset:
        """Return a seeded sample of at most `max_rows` rows, in their original order."""
        indices = np.sort(np.random.default_rng(seed).permutation(len(self.y))[:max_rows])
        dates = None if self.dates is None else self.dates.iloc[indices]
        return Dataset(self.name, self.X.iloc[indices], self.y[indices], dates)


def load_dataset(name: str, directory: Path = DATA_DIRECTORY) -> Dataset:
    frame = pd.read_csv(
        directory / f"{name}.csv.gz",
        sep=";" if name == "bank_marketing" else ",",
        keep_default_na=False,
        na_values=["", " ", "NA"],
    )
    target, events = TARGETS[name]
    labels = frame.pop(target)
    y = labels.isin(events) if events else labels > labels.median()
    dates = pd.to_datetime(frame.pop("issue_d")) if "issue_d" in frame else None
    return Dataset(name, frame, y.to_numpy(np.int64), dates)
