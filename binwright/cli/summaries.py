"""Terminal output of fitted bins and scorecards."""

from typing import TYPE_CHECKING, Any

from binwright.console.output import print_frame, print_line, print_table

if TYPE_CHECKING:
    from binwright.results.binning import Binning
    from binwright.results.target_binning import TargetBinning
    from binwright.scoring.card import Card

_FORMATS = {"gap": ".2%", "share": ".1%", "rate": ".2%", "count": ",.1f", "events": ",.1f"}


def print_features(summary: Any) -> None:
    """Print `summary`, the frame that `BinnedTable.summary` returns."""
    print_line()
    # Categorical bins are sorted by event rate, so their trend carries no information.
    trend = summary["trend"].mask(summary["kind"] == "categorical", "(levels)")
    printed_frame = summary.assign(trend=trend).drop(columns="kind")
    if printed_frame["status"].nunique() > 1:
        print_frame(printed_frame, _FORMATS)
    else:  # omit the constant column to leave room for the feature names
        print_frame(printed_frame.drop(columns="status"), _FORMATS)
        print_line(f"Status of every feature: {printed_frame['status'].iloc[0]}")


def print_binning(binning: Binning) -> None:
    table = binning.table.rename(columns={"event_rate": "rate"})
    has_integer_counts = table["count"].dtype.kind == "i"
    print_line()
    print_line(f"{binning.name}: IV {binning.iv:.4f}")
    columns = ["bin", "count", "share", "events", "rate", "woe", "iv"]
    print_frame(
        table[columns], _FORMATS | ({"count": ",", "events": ","} if has_integer_counts else {})
    )
    for note in binning.notes:
        print_line(f"Note: {note}")
    if binning.periods:
        _print_periods(binning)


def _print_periods(binning: Binning) -> None:
    """Print the WoE with one row per period and one column per non-empty bin."""
    by_period, bin_count = binning.period_table, len(binning.woe)
    counts = by_period["count"].to_numpy().reshape(-1, bin_count)
    woe = by_period["woe"].mask(by_period["count"] == 0).to_numpy().reshape(-1, bin_count)
    populated_bins = counts.any(axis=0).nonzero()[0].tolist()
    print_line()
    print_line(f"{binning.name}: WoE within each period, with the bins in the order above")
    rows = zip(
        binning.periods, counts.sum(axis=1).tolist(), woe[:, populated_bins].tolist(), strict=True
    )
    print_table(
        ["period", "count", *(f"bin {bin_index + 1}" for bin_index in populated_bins)],
        ([str(period), round(count), *values] for period, count, values in rows),
    )


def print_target_binning(binning: TargetBinning) -> None:
    table = binning.table
    rate_names = [name for name in table if name.startswith("rate_")]
    statistics = rate_names or ["mean", "std"]
    formats = {"share": ".1%", "count": "," if table["count"].dtype.kind == "i" else ",.1f"}
    formats |= dict.fromkeys(statistics, ".1%" if rate_names else "z,.6g")
    print_line()
    print_line(f"{binning.name}: {binning.objective.replace('_', ' ')} {binning.value:.4f}")
    print_frame(table[["bin", "count", "share", *statistics]], formats)
    for note in binning.notes:
        print_line(f"Note: {note}")
    if binning.periods:
        by_period = binning.period_table.astype({"period": str})
        print_line()
        print_line(f"{binning.name}: the bins within each period")
        print_frame(
            by_period[by_period["count"] > 0][["period", "bin", "count", *statistics]], formats
        )


def print_card(card: Card) -> None:
    table = card.table.rename(columns={"event_rate": "rate"})
    formats = {"rate": ".2%", "points": "d" if card.scaling.whole_points else ".2f"}
    print_line()
    print_frame(
        table[["feature", "bin", "count", "rate", "woe", "points"]], formats | {"count": ",.0f"}
    )
    print_line()
    if card.is_joint:
        print_frame(
            card.contributions, dict.fromkeys(["contribution", "min_points", "max_points"], ".1f")
        )
    else:
        print_frame(card.coefficients, {"p_value": ".2g", "vif": ".2f"})
    print_line()
    print_dropped(card.dropped)
    for note in card.notes:
        print_line(f"Note: {note}")
    print_line(
        "On the training rows: AUC {auc:.4f}, Gini {gini:.4f}, KS {ks:.4f}".format(
            **card.training.to_dict()
        )
    )


def print_dropped(reasons: dict[str, str]) -> None:
    for name, reason in reasons.items():
        print_line(f"Dropped {name}: {reason}")
