"""Quality against time: each method's IV on each column, as a share of the proved optimum."""

from collections.abc import Iterator
from functools import cache, partial
from math import nan
from typing import Any

import binwright as bw
from binwright.benchmark.runs import apply_time_limit
from binwright.benchmark.tasks import Row, Tasks
from experiments import peer
from experiments.peer import infer_kind
from experiments.studies import compared_methods
from experiments.studies.compared_methods import (
    PEER,
    TIME_LIMIT,
    reached_time_limit,
    run_timed,
)
from experiments.studies.setting import Setting
from experiments.tables import Dataset

# optbinning can cut between any two levels, so binwright does not pool rare levels either.
OPTIONS = peer.BINWRIGHT_OPTIONS | {"min_level_rows": 1}


def tasks(setting: Setting) -> Tasks:
    return {
        f"{table.name} {name}": partial(evaluate_column, table, name)
        for table in setting.tables
        for name in table.X
    }


def evaluate_column(table: Dataset, name: str) -> Iterator[Row]:
    _warm_up()
    fits = dict(_fit_all_methods(table.X[name], table.y))
    binnings = [binning for binning, *_ in fits.values() if binning]
    upper_bound = min(binning.bound for binning in binnings if binning.bound is not None)
    if upper_bound < 1e-9:
        return  # no allowed binning has any IV, so there is no share to take
    for method, (binning, seconds, stopped) in fits.items():
        yield {
            "table": table.name,
            "column": name,
            "kind": infer_kind(table.X[name]),
            "method": method,
            "share": binning.iv / upper_bound if binning else 0.0,
            "seconds": seconds,
            "stopped": int(stopped),
        }


def _fit_all_methods(x: Any, y: Any) -> Iterator[tuple[str, tuple[bw.Binning | None, float, bool]]]:
    kind = infer_kind(x)
    for name, method in compared_methods.get_methods(kind).items():
        try:
            binning, seconds = run_timed(
                partial(
                    bw.fit, x, y, kind=kind, method=apply_time_limit(method, TIME_LIMIT), **OPTIONS
                )
            )
            yield name, (binning, seconds, reached_time_limit(binning))
        except bw.ColumnError as error:
            yield name, (None, nan, reached_time_limit(error))
    peer_binning, seconds = run_timed(
        partial(peer.fit_column, x, y, time_limit=TIME_LIMIT, **peer.OPTBINNING_OPTIONS)
    )
    yield (
        PEER,
        (
            bw.fit(x, y, **peer.get_bin_options(peer_binning)),
            seconds,
            reached_time_limit(peer_binning),
        ),
    )


@cache
def _warm_up() -> None:
    """Load the solvers and the compiled kernels before anything is timed."""
    loans = bw.demo_loans(2000)
    for name in "income", "purpose":
        dict(_fit_all_methods(loans[name], (loans["outcome"] == "Default").to_numpy(int)))
