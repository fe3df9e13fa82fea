"""A plain-loop search over all cuts of a few distinct values. It shares no code with binwright."""

import math
from itertools import combinations, pairwise

import numpy as np

TARGET_TYPES = ("binary", "continuous", "multiclass")


def make_column(seed, target_type="binary", value_count=9):
    """Return x, y and options. Every value has every class, so that no bin is pure."""
    rng = np.random.default_rng(seed)
    values = np.sort(rng.choice(np.arange(-20, 60), value_count, replace=False)).astype(float)
    x, y = [], []
    for value in values:
        if target_type == "continuous":
            outcomes = rng.normal(rng.normal(), 1, rng.integers(3, 30)).tolist()
        else:
            class_count = 2 if target_type == "binary" else 3
            outcomes = np.repeat(range(class_count), rng.integers(1, 20, class_count)).tolist()
        x += [value] * len(outcomes)
        y += outcomes
    options = {"target_type": target_type} | ({"event": 1} if target_type == "multiclass" else {})
    return np.array(x), np.array(y), options


def score_bin(outcomes, y, target_type):
    if target_type == "continuous":
        return len(outcomes) * (outcomes.mean() - y.mean()) ** 2 / (len(y) * y.var())
    if target_type == "binary":
        p, q = outcomes.sum() / y.sum(), (1 - outcomes).sum() / (1 - y).sum()
        return (p - q) * math.log(p / q)
    return sum(
        (outcomes == label).sum()
        / len(y)
        * math.log((outcomes == label).mean() / (y == label).mean())
        for label in range(3)
    )


def find_best_score(x, y, target_type, cuts, max_bins, is_feasible, bin_penalty=0.0):
    """Return the best penalised score where `is_feasible(cuts, means, shares)`, or None."""
    statistics = {}
    for low, high in combinations([-math.inf, *cuts, math.inf], 2):
        if len(outcomes := y[(x > low) & (x <= high)]):
            mean = outcomes.mean() if target_type == "continuous" else (outcomes == 1).mean()
            score = score_bin(outcomes, y, target_type) - bin_penalty
            statistics[low, high] = mean, len(outcomes) / len(y), score
    best = None
    for cut_count in range(max_bins):
        for chosen in combinations(cuts, cut_count):
            bins = [statistics.get(ends) for ends in pairwise([-math.inf, *chosen, math.inf])]
            if None not in bins:
                means, shares, scores = zip(*bins, strict=True)
                if is_feasible(chosen, means, shares) and (best is None or sum(scores) > best):
                    best = sum(scores)
    return best
