"""Speed against an earlier release, each version in its own process.

    python -m experiments.bench_release CHECKOUT_OF_THE_RELEASE [--screen]

Both versions score one card, fitted by that release. Here it matches levels as a new card does.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

import binwright as bw

_INPUTS_FILE, _CARD_FILE = "inputs.pickle", "card.json"
_ROUND_COUNT = 4  # the versions alternate, because the speed of a machine drifts


def load_card(path: Path, X: Any, y: Any) -> Any:
    """Load the card that the first process fitted and saved."""
    if not path.exists():
        path.write_text(bw.Scorecard().fit(X, y).to_json())
    text = bw.Scorecard.from_json(path.read_text()).to_json()
    return bw.Scorecard.from_json(text.replace('"exact_levels": true', '"exact_levels": false'))


def measure_cases(directory: Path, is_screen: bool) -> dict[str, float]:
    """Return the minimum time of each case, with the version of binwright on the path."""
    datasets = pickle.loads((directory / _INPUTS_FILE).read_bytes())
    (X, y), wide_table = datasets.pop("loans"), datasets.pop("wide")
    card = load_card(directory / _CARD_FILE, X[:20_000], y[:20_000])
    cases = {
        "score 1M rows": (partial(card.points, X), 15),
        "score one row": (partial(card.points, X[:1]), 500),
        "fit, 1,000 rows": (partial(bw.fit, wide_table[0][:1000, 0], wide_table[1][:1000]), 200),
    }
    for name, dataset in datasets.items():
        cases[f"WoEBinner.fit, {name}"] = partial(bw.WoEBinner().fit, *dataset), 8
        cases[f"Scorecard.fit, {name}"] = partial(bw.Scorecard().fit, *dataset), 8
    if is_screen:
        bw.screen(X[:1000], y[:1000])  # compiles the kernels, since the case runs only once
        cases = {"screen, 5,000 by 2,000": (partial(bw.screen, *wide_table), 1)}
    return {
        label: min(timeit.repeat(call, repeat=run_count, number=1))
        for label, (call, run_count) in cases.items()
    }


def measure_checkout(checkout: Path, directory: Path, is_screen: bool) -> dict[str, float]:
    command = [sys.executable, "-W", "ignore", __file__, "--measure", str(directory)]
    command += ["--screen"] if is_screen else []
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def compare_with_release(checkout: Path, is_screen: bool) -> None:
    # The measuring processes must not import these, which the release lacks.
    from experiments import bench_scorecard, tables
    from experiments.timing import SpeedComparison

    loans = bw.demo_loans(1_000_000).drop(columns="application_date")
    datasets = {
        "loans": (loans, loans.pop("outcome") == "Default"),
        "wide": bench_scorecard.make_wide_table(5000, 2000),
    }
    for table in map(tables.load_dataset, ("german_credit", "give_me_some_credit")):
        datasets[table.name] = table.X, table.y
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / _INPUTS_FILE).write_bytes(pickle.dumps(datasets))
        checkouts = [checkout, Path(__file__).parents[1]] * (1 if is_screen else _ROUND_COUNT)
        times = pd.DataFrame([measure_checkout(path, directory, is_screen) for path in checkouts])
    baseline, current = times[::2].min(), times[1::2].min()
    for label, seconds in current.items():
        print(SpeedComparison(label, "the release", seconds, baseline[label]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--screen", action="store_true", help="time a wide screen instead")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure_cases(arguments.path, arguments.screen)))
    else:
        compare_with_release(arguments.path, arguments.screen)


if __name__ == "__main__":
    main()
