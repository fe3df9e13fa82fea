"""`woebin`: the gains table of each feature's bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from binwright.base.arrays import Floats
from binwright.base.numerals import format_exact_number
from binwright.core.objectives import compute_relative_entropy
from binwright.core.pool import POOL_LABEL
from binwright.results.binning import Binning


def build_bin_labels(binning: Binning, separator: str, fill_value: float | str | None) -> list[str]:
    """Return a unique label for each bin of `binning`, including the missing bin."""
    *base_labels, missing_label = binning.layout.labels
    if binning.kind != "numerical":
        groups = [list(map(str, group)) for group in binning.groups]
        if pool := binning.layout.pool:
            groups[pool.bin_index].append(POOL_LABEL)
        base_labels = list(map(separator.join, groups))
    if fill_value is not None:
        missing_label = (
            fill_value if isinstance(fill_value, str) else format_exact_number(fill_value)
        )
    labels: list[str] = []
    for label, suffix in [
        *((label, " (other)") for label in base_labels),
        (missing_label, " (missing)"),
    ]:
        while label in labels:
            label += suffix
        labels.append(label)
    return labels


def build_gains_columns(binning: Binning, labels: Sequence[str]) -> dict[str, NDArray[Any]]:
    """Return the `woebin` columns of the nonempty bins, as docs/reference/obwoe.md defines them."""
    totals, table = binning.totals, np.array(binning.counts, np.int64)
    is_nonempty = table.any(axis=1)
    neg, pos = table[is_nonempty].T
    count, cum_pos, cum_neg = neg + pos, pos.cumsum(), neg.cumsum()
    rate, overall_rate = pos / count, np.full(len(count), totals.rate)
    pos_perc, neg_perc = pos / totals.events, neg / totals.non_events
    cum_pos_perc, cum_neg_perc = cum_pos / totals.events, cum_neg / totals.non_events
    odds = np.divide(pos, neg, out=np.full(len(pos), np.inf), where=neg > 0)
    mixture_rate = (rate + overall_rate) / 2
    return {
        "feature": np.full(len(count), binning.name, object),
        "bin": np.array(labels, object)[is_nonempty],
        "count": count,
        "pos": pos,
        "neg": neg,
        "woe": np.array(binning.woe)[is_nonempty],
        "iv": totals.compute_iv(neg, pos),
        "total_iv": np.full(len(count), binning.iv),
        "cum_pos": cum_pos,
        "cum_neg": cum_neg,
        "pos_rate": rate,
        "neg_rate": neg / count,
        "pos_perc": pos_perc,
        "neg_perc": neg_perc,
        "count_perc": count / totals.count,
        "cum_count_perc": count.cumsum() / totals.count,
        "cum_pos_perc": cum_pos_perc,
        "cum_neg_perc": cum_neg_perc,
        "cum_pos_perc_total": cum_pos / totals.count,
        "cum_neg_perc_total": cum_neg / totals.count,
        "odds_pos": odds,
        "odds_ratio": odds * totals.non_events / totals.events,
        "lift": rate / overall_rate,
        "ks": np.abs(cum_pos_perc - cum_neg_perc),
        "gini_contribution": pos_perc * cum_neg_perc - neg_perc * cum_pos_perc,
        "precision": rate,
        "recall": cum_pos_perc,
        "f1_score": 2 * rate * cum_pos_perc / (rate + cum_pos_perc + (cum_pos == 0)),
        "log_likelihood": compute_relative_entropy(pos, count)
        + compute_relative_entropy(neg, count),
        "kl_divergence": _compute_kl_divergence(rate, overall_rate),
        "js_divergence": (
            _compute_kl_divergence(rate, mixture_rate)
            + _compute_kl_divergence(overall_rate, mixture_rate)
        )
        / 2,
    }


def _compute_kl_divergence(rate: Floats, reference_rate: Floats) -> Floats:
    """Return the Kullback-Leibler divergence between two Bernoulli distributions."""
    return compute_relative_entropy(rate, reference_rate) + compute_relative_entropy(
        1 - rate, 1 - reference_rate
    )
