"""Edge cases of binning, each with its expected WoE and IV.

Every output (table, transform, JSON, points, PSI, SQL) is tested against this list.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

import binwright as bw
from tests.samples import THREE_GROUP_IV, THREE_GROUP_WOE, make_rows, make_three_groups

NAN, INF = float("nan"), float("inf")
ABC = ("a", "b", "c")


@dataclass(frozen=True)
class Case:
    name: str
    x: Any
    y: Any
    probes: Any  # values to transform
    woe: tuple  # the expected WoE of `probes`
    iv: float
    options: dict = field(default_factory=dict)
    weights: Any = None

    def fit(self):
        return bw.fit(self.x, self.y, weights=self.weights, **self.options)


def make_three_group_case(name, values, convert=list, weights=None, **options):
    x, y = make_three_groups(values)
    return Case(
        name,
        convert(x),
        y,
        convert(list(values)),
        THREE_GROUP_WOE,
        THREE_GROUP_IV,
        options,
        weights,
    )


def make_object_series(values):
    return pd.Series(values, dtype=object)


def _generate_cases():
    next_float = 0.1 + 0.2
    yield make_three_group_case("value on a cut", (0.1, 0.3, next_float), cuts=[0.1, 0.3])
    yield make_three_group_case("neighbouring floats", (0.1, 0.3, next_float))
    yield make_three_group_case("close values", (0.01001, 0.01002, 0.01003))
    yield make_three_group_case("float32", (0.1, 0.2, 0.3), lambda x: np.array(x, np.float32))
    yield make_three_group_case("infinities", (-INF, 0.0, INF))
    yield Case(
        "special and missing",
        *make_three_groups((1, 2, 3), (-9, 20, 15), (NAN, 20, 5)),
        [1, 2, 3, -9, NAN],
        (-1.6864, -0.3365, 0.9163, 1.6094, -0.5878),
        1.1026,
        {"special": [-9]},
    )
    yield Case(
        "special values that never occur",
        *make_three_groups(),
        [-9, -8, NAN, 1],
        (0, 0, 0, -1.5041),
        THREE_GROUP_IV,
        {"special": [-9, -8]},
    )
    yield Case(
        "no regular rows",
        *make_rows((999, 40, 4), (NAN, 80, 36)),
        [999, NAN, 5],
        (-1.5041, 0.4925, 0),
        0.6988,
        {"special": [999]},
    )
    yield Case("constant", *make_rows((7, 120, 40)), [7, 8, NAN], (0, 0, 0), 0)
    yield Case("all missing", *make_rows((NAN, 120, 40)), [7, NAN], (0, 0), 0)
    yield Case(
        "pure missing bin",
        *make_three_groups((1, 2, 3), (NAN, 10, 0)),
        [1, 2, 3, NAN],
        (-1.3863, -0.0364, 1.2164, -2.7372),
        1.2340,
    )
    yield Case("rare events", *make_rows((1, 995, 20), (NAN, 5, 0)), [NAN], (-1.8086,), 0.0093)
    yield Case(
        "pure segment", *make_rows((1, 60, 0), (2, 60, 40)), [1, 2], (-4.5109, 1.3863), 4.4229
    )
    texts = "NA", "missing", "x, y's"
    x, y = make_three_groups(texts, (None, 10, 5), (NAN, 10, 5), (pd.NA, 10, 5))
    yield Case(
        "text that looks missing",
        make_object_series(x),
        y,
        make_object_series([*texts, None, NAN, pd.NA]),
        (-1.6507, -0.3008, 0.9520, 0.5465, 0.5465, 0.5465),
        0.8463,
    )
    yield Case(
        "unseen level", *make_three_groups(ABC), [*ABC, "z"], (*THREE_GROUP_WOE, 0), THREE_GROUP_IV
    )
    yield make_three_group_case("booleans", (False, True, None), make_object_series)
    yield make_three_group_case(
        "nullable booleans", (False, True, None), lambda x: pd.array(x, "boolean")
    )
    for weight in 0.01, 0.3, 1000:
        for values in (1, 2, 3), ABC:
            name = f"weights of {weight} on {values[0]!r}"
            yield make_three_group_case(name, values, weights=[weight] * 120, min_share=0.1)
    yield Case(
        "empty manual bin",
        *make_three_groups(),
        [1, 1.2, 2, 3],
        (-1.5041, 0, -0.1542, 1.0986),
        THREE_GROUP_IV,
        {"cuts": [1, 1.5, 2]},
    )
    yield Case(
        "slope against the best trend",
        *make_rows(*zip(range(1, 6), [40] * 5, (24, 4, 12, 18, 20), strict=True)),
        [1, 2, 5],
        (0.8528, -0.2271, -0.2271),
        0.1907,
        {"trend": "monotone"},
    )
    yield Case(
        "one heavy value",
        *make_rows((0, 900, 45), *((value, 10, 3) for value in range(1, 11))),
        [0, 1, 10],
        (-0.4321, 1.6650, 1.6650),
        0.6802,
    )
    x, y = make_three_groups((10, 20, 30))
    yield Case(
        "NumPy codes in manual groups",
        np.array(x),
        y,
        np.array([10, 20, 30, 40]),
        (-1.5041, 0.4925, 0.4925, 0),
        0.6988,
        {"groups": [np.array([10]), np.array([20, 30])]},
    )
    identifiers = [f"id{index}" for index in range(2000)]
    yield Case("identifier", identifiers, [0, 0, 0, 1] * 500, ["id0", "id3"], (0, 0), 0)


CASES = {case.name: case for case in _generate_cases()}


def get_card_woe(card, case):
    """Return the WoE of the probes: `case.woe`, but shrunk in a special or missing bin."""
    if not card.binnings_:
        return np.array(case.woe)
    binning = card.binnings_["x"]
    is_reserved = binning.transform(case.probes, "index") >= binning.n_bins
    woe = binning.transform(case.probes)
    assert (np.abs(woe) <= np.abs(case.woe) + 1e-4).all()
    return np.where(is_reserved, woe, case.woe)
