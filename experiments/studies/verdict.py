"""False alarms and power of the stability verdict, beside the customary rule "PSI above 0.1"."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

import binwright as bw
from binwright.benchmark.tasks import Row, Tasks
from binwright.stability import InstabilityType, PermutationBaseline
from experiments import stability_generators as generators
from experiments.stability_generators import TableGenerator
from experiments.stability_targets import make_corrupted_generator
from experiments.studies.setting import Setting

STABLE, UNSTABLE, DEPENDENT = "stable", "unstable", "dependent rows"
PSI_LIMIT = 0.1


def make_repeated_generator(repeat_count: int) -> TableGenerator:
    """Stable, but each borrower is in one period `repeat_count` times: dependent rows."""

    def generate_table(rng: np.random.Generator, row_count: int) -> pd.DataFrame:
        borrowers = generators.CLEAN["normal"](rng, row_count // repeat_count)
        return borrowers.loc[borrowers.index.repeat(repeat_count)]

    return generate_table


CORRUPTED = {
    str(kind).replace("_", " "): make_corrupted_generator(kind) for kind in InstabilityType
}
# Each group's cases, its numbers of rows, and the tables drawn for each case and number.
GROUPS = {
    STABLE: (generators.CLEAN | generators.CLEAN_UNTUNED, (500, 2000), 40),
    UNSTABLE: (CORRUPTED | generators.UNSTABLE_UNTUNED, (500, 2000, 8000), 30),
    DEPENDENT: (
        {
            f"each row {repeat_count} times": make_repeated_generator(repeat_count)
            for repeat_count in (2, 4)
        },
        (2000,),
        40,
    ),
}


def tasks(setting: Setting) -> Tasks:
    return {
        f"{case} {row_count}": partial(
            run_scenario, setting, group, case, row_count, setting.select_size(run_count, 2)
        )
        for group, (cases, sizes, run_count) in GROUPS.items()
        for case in list(cases)[: setting.select_size(None, 2)]
        for row_count in sizes[: setting.select_size(None, 1)]
    }


def run_scenario(
    setting: Setting, group: str, case: str, row_count: int, run_count: int
) -> Iterator[Row]:
    generate_table, rng = GROUPS[group][0][case], setting.rng("verdict", case, row_count)
    tables = [generate_table(rng, row_count) for _ in range(run_count)]
    for rule, is_flagged in ("verdict", _is_significant), ("PSI", _has_high_psi):
        keys = {"group": group, "case": case, "rows": row_count, "rule": rule}
        yield keys | {"runs": run_count, "flagged": sum(map(is_flagged, tables))}


def _is_significant(table: pd.DataFrame) -> bool:
    return PermutationBaseline().fit(table, "x", "y", "t").significant


def _has_high_psi(table: pd.DataFrame) -> bool:
    """The later periods against the earlier ones, on default bins of the earlier ones."""
    is_late = table["t"] > min(table["t"].median(), table["t"].max() - 1)
    early, late = table[~is_late], table[is_late]
    return bw.fit(early["x"], early["y"]).psi(late["x"]) > PSI_LIMIT
