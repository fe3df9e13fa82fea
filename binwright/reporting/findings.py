"""The results that a validator must not miss, as sentences for the report's first page."""

import math
from collections.abc import Iterator, Mapping, Sequence

from scipy.special import ndtr

from binwright.base.errors import format_values
from binwright.reporting.monitoring import MonitoringResult
from binwright.reporting.performance import SamplePerformance
from binwright.reporting.stability_ratings import StabilityRating

_MAX_IV_RATIO = 0.5  # of validation to development
_MIN_IV_LOSS = 0.02
_MAX_LISTED_NAMES = 20


def has_lost_iv(development_iv: float, validation_iv: float) -> bool:
    return validation_iv < min(_MAX_IV_RATIO * development_iv, development_iv - _MIN_IV_LOSS)


def list_findings(
    samples: Sequence[SamplePerformance],
    ratings: Mapping[str, StabilityRating],
    monitoring: MonitoringResult | None,
    alpha: float,
) -> Iterator[tuple[str, str]]:
    """Yield the id of a section and a finding in it. The first of `samples` is development."""
    development, *others = samples
    for sample in others:
        yield from _compare_samples(development, sample, alpha)
    for band in "severe", "moderate":
        if names := [name for name, rating in ratings.items() if rating.band == band]:
            listed_names = format_values(names, _MAX_LISTED_NAMES)
            yield "stability", f"The instability between periods is {band} for {listed_names}."
    if monitoring and (count := len(monitoring.alerts)):
        yield "monitoring", f"Monitoring raises {count:,} {'alert' if count == 1 else 'alerts'}."


def _compare_samples(
    development: SamplePerformance, sample: SamplePerformance, alpha: float
) -> Iterator[tuple[str, str]]:
    before, after = development.ranking, sample.ranking
    std_error = math.hypot(development.auc_std_error or 0, sample.auc_std_error or 0)
    if std_error and ndtr((after.auc - before.auc) / std_error) < alpha / 2:
        yield (
            "summary",
            f"The Gini falls significantly, from {before.gini:.3f} to {after.gini:.3f}.",
        )
    if (test := sample.calibration_test) and test.p_value < alpha:
        yield (
            "performance",
            "The observed and predicted rates of the score bands differ by more than chance. "
            f"Over all bands, they are {sample.totals.rate:.2%} and {test.predicted_rate:.2%}.",
        )
    if sample.grades:
        table = sample.grades.table
        if labels := table["grade"][table["jeffreys_p_value"] < alpha].tolist():
            listed_labels = format_values(labels, _MAX_LISTED_NAMES)
            yield "grades", f"Grades whose PD is too low by the Jeffreys test: {listed_labels}."
    for name, iv in development.iv_by_term.items():
        if has_lost_iv(iv, new_iv := sample.iv_by_term[name]):
            yield "stability", f"The IV of {name!r} falls from {iv:.3f} to {new_iv:.3f}."
