"""Render the validation report of a scorecard as one HTML file."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from binwright.base.errors import BinwrightError
from binwright.base.validation import check_number
from binwright.core.totals import classify_iv
from binwright.decisions.gains import compute_gains
from binwright.decisions.sample import ScoredSample
from binwright.files.writing.atomic import check_output_path, write_text
from binwright.inputs.weights import WeightKind
from binwright.reporting import charts
from binwright.reporting.findings import has_lost_iv, list_findings
from binwright.reporting.monitoring import compute_monitoring
from binwright.reporting.monitoring_data import MonitoringData
from binwright.reporting.performance import measure_performance, read_development_performance
from binwright.reporting.samples import (
    SampleRole,
    classify_sample,
    count_periods,
    list_populated_bins,
)
from binwright.reporting.stability_ratings import rate_stability
from binwright.scoring.card import Card
from binwright.scoring.provenance import get_version, record_sample


def render_report(
    card: Card,
    X: Any = None,
    y: Any = None,
    *,
    path: Path | str | None = None,
    period: Any = None,
    weights: Any = None,
    weight_kind: WeightKind = "sampling",
    cluster: Any = None,
    event: Any = None,
    title: str = "Scorecard report",
    alpha: float = 0.05,
    cutoff: float | None = None,
    origin: Mapping[str, Any] | None = None,
) -> str:
    """Return the HTML, and write it to `path`; see `Scorecard.report` for the parameters.

    `origin` holds the fields of `SampleRecord` that describe the file from which `X` was read.
    """
    if X is None and any(argument is not None for argument in (y, period, weights, cluster)):
        raise BinwrightError(
            "`y`, `period`, `weights` and `cluster` need the table `X`, but `X` is None"
        )
    if path is not None:
        check_output_path(Path(path))
    data = (
        None
        if X is None
        else MonitoringData.from_columns(card, X, y, period, weights, event, weight_kind, cluster)
    )
    monitoring = None if data is None else compute_monitoring(_drop_single_period(data), alpha)
    if cutoff is not None:
        check_number("cutoff", cutoff, Real, -1e300, 1e300)
    role, samples = SampleRole.VALIDATION, [read_development_performance(card)]
    record, cutoff_gains, has_both_classes = None, None, False
    if data:
        record = replace(record_sample(y, data.target), **(origin or {}))
        role = classify_sample(data, record)
        has_both_classes = bool(data.band_counts[0].sum(axis=0).all())
    if data and has_both_classes:
        samples.append(measure_performance(data, role))
        if cutoff is not None:
            cutoff_gains = compute_gains(ScoredSample(data.scores, data.target), [cutoff]).iloc[0]
    elif cutoff is not None:
        raise BinwrightError("a cutoff needs rows with both events and non-events; pass the target")
    periods = {name: count_periods(card, name, data, role) for name in card.binnings}
    has_outcomes = data is None or data.has_outcomes
    ratings = {
        name: rate_stability(counts, has_outcomes, alpha) for name, counts in periods.items()
    }
    template = _get_environment().get_template("report.html")
    html = template.render(
        title=title,
        card=card,
        points=card.table,
        record=record,
        role=role,
        samples=samples,
        cutoff_gains=cutoff_gains,
        periods=periods,
        has_outcomes=has_outcomes,
        ratings=ratings,
        monitoring=monitoring,
        findings=list(list_findings(samples, ratings, monitoring, alpha)),
        alpha=alpha,
        charts=charts,
        version=get_version(),
    )
    if path is not None:
        write_text(html, path)
    return html


def _drop_single_period(data: MonitoringData) -> MonitoringData:
    """Remove a sole period, whose results and alerts would repeat those of all rows."""
    if len(data.target.periods) != 1:
        return data
    return replace(data, target=replace(data.target, period_codes=None, periods=()))


@cache
def _get_environment() -> Environment:
    """Return the shared environment, which compiles each template once."""
    environment = Environment(
        loader=PackageLoader("binwright.reporting"),
        autoescape=True,
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "format_number": _format_number,
        "classify_iv": classify_iv,
        "to_records": _convert_to_records,
    }
    environment.globals |= {
        "has_lost_iv": has_lost_iv,
        "list_populated_bins": list_populated_bins,
        "zip": zip,
    }
    return environment


def _convert_to_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return frame.to_dict("records")


def _format_number(value: Any, format_spec: str) -> str:
    """Format `value` with a Python format specification, "count", or "p" for a p-value."""
    if pd.isna(value) or math.isinf(value):
        return "\N{EN DASH}"
    if format_spec == "p":
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if format_spec == "count":
        format_spec = ",.2f" if value % 1 else ",.0f"
    return format(value, f"z{format_spec}")
