"""How often `binwright.stability` is right, on data whose answer is known.

    python -m experiments.stability_targets [SECTION ...] [--scale 0.2]

Each measurement is a function of a number of runs and a seed, for other studies to call.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from binwright import stability
from binwright.stability import InstabilityType, SplitStrategy
from experiments import stability_generators as generators
from experiments import tables
from experiments.stability_generators import FeatureSampler, TableGenerator

ROW_COUNT = 2000


def measure_flag_rate(
    generate_table: TableGenerator, runs: int, seed: int = 0, row_count: int = ROW_COUNT
) -> float:
    """The share of fresh tables that are called significant."""
    rng, analyser = np.random.default_rng(seed), stability.PermutationBaseline()
    return np.mean(
        [
            analyser.fit(generate_table(rng, row_count), "x", "y", "t").significant
            for _ in range(runs)
        ]
    )


def make_corrupted_generator(kind: InstabilityType, shift: float = 0.5) -> TableGenerator:
    """One of the three corrupted features of a `SyntheticValidation` table."""

    def generate_table(rng: np.random.Generator, rows: int) -> pd.DataFrame:
        validation = stability.SyntheticValidation(random_state=int(rng.integers(2**63)))
        X, y, ground_truth = validation.generate_test_data(rows, instability_type=kind, shift=shift)
        t = (
            generators.make_equal_periods(rows)
            if ground_truth.period is None
            else ground_truth.period
        )
        return pd.DataFrame({"x": X[rng.choice(ground_truth.corrupted_features)], "y": y, "t": t})

    return generate_table


def measure_detection_rates(kind: InstabilityType, runs: int, seed: int = 0, shift: float = 0.5):
    """The detection rate and the false positive rate of `run_test`."""
    rates = []
    for run in range(runs):
        validation = stability.SyntheticValidation(random_state=seed + run)
        data = validation.generate_test_data(instability_type=kind, shift=shift)
        result = validation.run_test(*data)
        rates.append((result.detection_rate, result.false_positive_rate))
    return np.mean(rates, axis=0)


def measure_censoring_rate(
    sampler: FeatureSampler, runs: int, seed: int = 0, row_count: int = ROW_COUNT
) -> float:
    rng, analyser = np.random.default_rng(seed), stability.PermutationBaseline()
    return np.mean(
        [analyser.fit({"x": sampler(rng, row_count)}, "x").censoring_flag for _ in range(runs)]
    )


def fit_agnostic_curves(runs: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Estimated alphas and floors at 30,000 rows with 20% events."""
    rng, analyser = np.random.default_rng(seed), stability.BootstrapStability(estimate_alpha=True)
    generate_table = generators.make_stable_generator(generators.sample_normal, intercept=-1.65)
    results = [analyser.fit(generate_table(rng, 30_000), "x", "y") for _ in range(runs)]
    curves = [
        result.learning_curves[name] for result in results for name in ("wasserstein", "ks", "js")
    ]
    return np.array([result.alpha for result in curves]), np.array(
        [result.floor for result in curves]
    )


def measure_interval_quality(
    strategy: SplitStrategy, runs: int, seed: int = 0, reference_sample_count: int = 200
):
    """Return the interval's coverage of the mean score of reference samples, and its width.

    The width is relative to the 95% range of those scores.
    """
    rng, generate_table = (
        np.random.default_rng(seed),
        make_corrupted_generator(InstabilityType.PERIOD_SHIFT),
    )
    analyser, meta = stability.PermutationBaseline(), stability.MetaBootstrap(strategy=strategy)
    scores = [
        analyser.fit(generate_table(rng, ROW_COUNT), "x", "y", "t").complexity_score
        for _ in range(reference_sample_count)
    ]
    results = [meta.fit(generate_table(rng, ROW_COUNT), "x", "y", "t") for _ in range(runs)]
    low, high = np.transpose([(result.ci_lower, result.ci_upper) for result in results])
    covered = (low <= np.mean(scores)) & (np.mean(scores) <= high)
    return covered.mean(), (high - low).mean() / (3.92 * np.std(scores, ddof=1))


def make_boosted_trees(trees: int = 50):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=trees, num_leaves=8, verbose=-1)


def compute_drift_grades(
    runs: int, seed: int = 0, factory=make_boosted_trees, **change: float
) -> str:
    """A letter for each run, with 4,000 training rows and 2,000 changed holdout rows."""
    rng, analyser = np.random.default_rng(seed), stability.TrainHoldoutStability(factory)
    sampler = generators.generate_model_table
    results = [
        analyser.compare(*sampler(rng, 4000), *sampler(rng, 2000, **change)) for _ in range(runs)
    ]
    return "".join(sorted(result.drift_grade for result in results))


def count_lower_radius_scores(runs: int) -> int:
    """In how many seeds `mean radius` has a lower volume score than `symmetry error`."""
    from sklearn.datasets import load_breast_cancer

    table, names = load_breast_cancer(as_frame=True).frame, ["mean radius", "symmetry error"]
    panels = (
        stability.BootstrapStability(random_state=seed).fit_panel(
            table, "target", feature_cols=names, event=0
        )
        for seed in range(runs)
    )
    scores = ([panel.results[name].volume_score for name in names] for panel in panels)
    return sum(radius < symmetry for radius, symmetry in scores)


def fit_lending_club_panel(loans: tables.Dataset, shuffle: int | None = None) -> pd.DataFrame:
    """Return the verdicts by year of issue; a `shuffle` seed permutes the dates first."""
    dates = loans.dates.to_numpy()
    dates = dates if shuffle is None else np.random.default_rng(shuffle).permutation(dates)
    table, features = loans.X.assign(y=loans.y, t=dates), loans.X.columns.drop("earliest_cr_line")
    with warnings.catch_warnings(action="ignore"):
        panel = stability.PermutationBaseline().fit_panel(table, "y", "t", feature_cols=features)
    return panel.summary.set_index("feature")


type RunScaler = Callable[[int], int]
# label, measured value, and optionally the target and whether it is met
type ReportLine = tuple[str, str] | tuple[str, str, str, bool]


def report_false_alarms(scale_runs: RunScaler) -> Iterator[ReportLine]:
    groups = (
        ("clean", generators.CLEAN, scale_runs(200)),
        ("untuned", generators.CLEAN_UNTUNED, scale_runs(100)),
    )
    for title, table_generators, run_count in groups:
        rates = []
        for seed, (name, generate_table) in enumerate(table_generators.items()):
            rates.append(measure_flag_rate(generate_table, run_count, seed))
            yield f"  {name}", f"{rates[-1]:.1%}"
        label = f"false alarms, {len(rates)} {title} kinds x {run_count}"
        yield label, f"{np.mean(rates):.1%}", "<= 5.5%", np.mean(rates) <= 0.055


def report_detection(scale_runs: RunScaler) -> Iterator[ReportLine]:
    cases = [*((kind, 0.5) for kind in InstabilityType), (InstabilityType.PERIOD_SHIFT, 0.25)]
    for kind, shift in cases:
        is_fade = kind is InstabilityType.GRADUAL_FADE
        detection_rate, false_positive_rate = measure_detection_rates(
            kind, scale_runs(80 if is_fade else 20), shift=shift
        )
        name = f"{kind} {shift}" if kind is InstabilityType.PERIOD_SHIFT else str(kind)
        minimum_rate = 0.8 if is_fade else 0.95
        yield (
            name,
            f"{detection_rate:.1%} (others {false_positive_rate:.1%})",
            f">= {minimum_rate:.0%}",
            detection_rate >= minimum_rate,
        )
    for seed, (name, generate_table) in enumerate(generators.UNSTABLE_UNTUNED.items()):
        yield f"untuned: {name}", f"{measure_flag_rate(generate_table, scale_runs(50), seed):.0%}"


def report_censoring(scale_runs: RunScaler) -> Iterator[ReportLine]:
    rates = {
        name: measure_censoring_rate(sampler, scale_runs(200))
        for name, sampler in generators.UNCENSORED.items()
    }
    yield from ((f"  {name}", f"{rate:.1%}") for name, rate in rates.items())
    pooled = np.mean(list(rates.values()))
    yield "censoring, clean", f"{pooled:.1%}", "<= 2%", pooled <= 0.02
    for sampler, minimum_rate in (
        (generators.sample_clipped, 0.98),
        (generators.sample_truncated, 0.9),
    ):
        rate = measure_censoring_rate(sampler, scale_runs(200))
        yield (
            f"censoring, {sampler.__name__.removeprefix('sample_')}",
            f"{rate:.1%}",
            f">= {minimum_rate:.0%}",
            rate >= minimum_rate,
        )


def report_curves(scale_runs: RunScaler) -> Iterator[ReportLine]:
    alphas, floors = fit_agnostic_curves(scale_runs(25))
    low, high, floor = alphas.min(), alphas.max(), np.abs(floors).max()
    yield "agnostic alpha", f"{low:.2f} to {high:.2f}", "0.35 to 0.65", 0.35 <= low <= high <= 0.65
    yield "largest absolute floor", f"{floor:.4f}", "< 0.005", floor < 0.005
    lower_count = count_lower_radius_scores(scale_runs(25))
    yield (
        "mean radius under symmetry error",
        f"{lower_count} of {scale_runs(25)}",
        "always",
        lower_count == scale_runs(25),
    )


def report_intervals(scale_runs: RunScaler) -> Iterator[ReportLine]:
    for strategy in SplitStrategy:
        covered, width = measure_interval_quality(strategy, scale_runs(50))
        yield f"interval cover, {strategy}", f"{covered:.0%}", ">= 88%", covered >= 0.88
        yield f"interval width, {strategy}", f"{width:.2f}x", "<= 2x", width <= 2


def report_drift(scale_runs: RunScaler) -> Iterator[ReportLine]:
    grades = compute_drift_grades(scale_runs(20))
    yield "drift, none", grades, "A", set(grades) == {"A"}
    grades = compute_drift_grades(scale_runs(20), top_slope=-1.5)
    yield "drift, top feature reversed", grades, "C or worse", min(grades) >= "C"
    yield "untuned: top feature's slope halved", compute_drift_grades(scale_runs(5), top_slope=0.75)
    yield "untuned: top feature moved 1 sd", compute_drift_grades(scale_runs(5), shift=1)


def report_lending_club(scale_runs: RunScaler) -> Iterator[ReportLine]:
    if not tables.DATA_DIRECTORY.is_dir():
        yield "lending_club", f"not measured: no directory {tables.DATA_DIRECTORY}"
        return
    loans = tables.load_dataset("lending_club")
    panel = fit_lending_club_panel(loans)
    for name in "term", "mths_since_last_record":
        row = panel.loc[name]
        yield name, f"{row.band}, {row.complexity_score:.2f}", "flagged", row.significant
    yield "features flagged", f"{panel['significant'].sum()} of {len(panel)}"
    flags = pd.concat(
        fit_lending_club_panel(loans, seed)["significant"] for seed in range(scale_runs(10))
    )
    yield "the same with shuffled dates", f"{flags.sum()} of {len(flags)}"


SECTIONS = {
    section.__name__.removeprefix("report_"): section
    for section in (
        report_false_alarms,
        report_detection,
        report_censoring,
        report_curves,
        report_intervals,
        report_drift,
        report_lending_club,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", choices=SECTIONS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    parsed_arguments = parser.parse_args()
    for name in parsed_arguments.sections or SECTIONS:
        for label, measured, *target in SECTIONS[name](
            lambda runs: max(1, round(runs * parsed_arguments.scale))
        ):
            status = f"target {target[0]} {'met' if target[1] else 'MISSED'}" if target else ""
            print(f"{label:<44} {measured:<24} {status}".rstrip(), flush=True)
        print()


if __name__ == "__main__":
    main()
