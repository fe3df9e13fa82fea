"""The instances of a study: columns of a table, or samples from a known distribution."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from binwright.aggregation.target_reader import TARGET_TYPES
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice, check_number
from binwright.benchmark.families import FAMILIES
from binwright.benchmark.truth import GroundTruth
from binwright.fitting.table import resolve_column_options
from binwright.inputs.frames import get_columns


@dataclass(frozen=True, eq=False)
class Instance:
    """One column to bin, with its target.

    Parameters
    ----------
    name : str
        A name that is unique in the study.
    x, y, weights, period, cluster : column
        As for `bw.fit`.
    family : str, default "table"
        The table or generator that the instance comes from.
    options : mapping
        Options of `bw.fit` that describe the data, such as `event` and `special`. They take
        precedence over the study's options.
    truth : GroundTruth, optional
        The distribution of `x` and `y`, if it is known.

    Examples
    --------
    >>> Instance("age", [25, 60], ["bad", "good"], options={"event": "bad"}).name
    'age'
    """

    name: str
    x: Any = field(repr=False)
    y: Any = field(repr=False)
    _: KW_ONLY
    weights: Any = field(default=None, repr=False)
    period: Any = field(default=None, repr=False)
    cluster: Any = field(default=None, repr=False)
    family: str = "table"
    options: Mapping[str, Any] = field(default_factory=dict)
    truth: GroundTruth | None = None


def make_instances(
    X: Any,
    y: Any,
    *,
    name: str = "table",
    weights: Any = None,
    period: Any = None,
    cluster: Any = None,
    overrides: Mapping[str, Mapping[str, Any]] | None = None,
    **options: Any,
) -> list[Instance]:
    """Make an instance from each column of a table.

    Parameters
    ----------
    X : table
        The features, as a pandas, Polars or Arrow table, a mapping or a 2-D array.
    y, weights, period, cluster : column
        As for `bw.fit`.
    name : str, default "table"
        The name of the table. An instance is named "table/column".
    overrides : mapping, optional
        Options for single columns, by column name.
    **options
        Options of `bw.fit` for every column, such as `event` or `target_type`.

    Returns
    -------
    list of Instance

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(500)
    >>> instances = make_instances(loans[["age"]], loans["outcome"], name="loans", event="Default")
    >>> instances[0].name
    'loans/age'
    """
    columns = get_columns(X)
    resolve_column_options(columns, options, overrides, TARGET_TYPES)
    column_options = {str(column): values for column, values in (overrides or {}).items()}
    return [
        Instance(
            f"{name}/{column}",
            x,
            y,
            weights=weights,
            period=period,
            cluster=cluster,
            family=name,
            options={**options, **column_options.get(column, {})},
        )
        for column, x in columns.items()
    ]


def generate_instances(
    count: int = 20,
    seed: int = 0,
    *,
    families: str | Sequence[str] | None = None,
    row_count: int = 2000,
    event_rate: float = 0.2,
) -> list[Instance]:
    """Generate numerical instances whose true cuts, trend and WoE are known.

    Parameters
    ----------
    count : int, default 20
        The number of instances. The families take turns, and a larger count only appends.
    seed : int, default 0
        The seed of the distributions and of the samples.
    families : str or list of str, optional
        Any of "staircase", "threshold", "turn", "smooth", "noise", "spike", "zigzag" and
        "weak_steps". The default is all of them.
    row_count : int, default 2000
        The number of rows in each instance.
    event_rate : float, default 0.2
        The share of events in the population.

    Returns
    -------
    list of Instance
        Each has a `truth`.

    Examples
    --------
    >>> instance = generate_instances(count=1, families="threshold")[0]
    >>> len(instance.x), len(instance.truth.cuts), len(instance.truth.woe)
    (2000, 1, 2)
    """
    check_number("count", count, Integral, 1)
    check_number("seed", seed, Integral, 0)
    check_number("row_count", row_count, Integral, 2)
    if isinstance(families, str):
        families = [families]
    if not (names := list(dict.fromkeys(FAMILIES if families is None else families))):
        raise BinwrightError("families is empty; name at least one, or omit it to use all")
    for name in names:
        check_choice("family", name, FAMILIES)
    instances = []
    for index in range(count):
        family, index_in_family = names[index % len(names)], index // len(names)
        rng = make_rng(seed, family, index_in_family)
        truth = replace(FAMILIES[family](rng), event_rate=event_rate)
        name = f"{family}/rows={row_count} rate={event_rate:g} seed={seed} index={index_in_family}"
        x, y = truth.draw_sample(rng, row_count)
        instances.append(Instance(name, x, y, family=family, truth=truth))
    return instances


def make_rng(seed: int, *purpose: object) -> np.random.Generator:
    """Return an independent generator for `purpose`, so results do not depend on task order."""
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])
