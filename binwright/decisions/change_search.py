"""The exact search for the fewest, and then the smallest, changes that gain enough points.

Each feature has a list of choices, of which index 0 is no change. For each number of changes in
turn, a dynamic program adds one feature at a time. It keeps the partial solutions that can still
reach the gain and that no other one dominates in both distance and gain.
"""

from collections.abc import Sequence

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.decisions.states import Factor


def search_changes(
    factors: Sequence[Factor], distances: Sequence[Floats], required_gain: float
) -> Ints | None:
    """Return the choice of each feature, or None if no choices gain enough."""
    gains = [Factor(scope, points - points.flat[0]) for scope, points in factors]
    order = [index for index in _order_features(gains) if len(distances[index]) > 1]
    max_gains = np.zeros(len(distances))
    for scope, points in gains:
        max_gains[list(scope)] += points.max()
    for change_count in range(len(order) + 1):
        if _sum_largest(max_gains[order], change_count)[-1] >= required_gain:
            choices = _search_fixed_count(
                gains, distances, order, max_gains, required_gain, change_count
            )
            if choices is not None:
                return choices
    return None


def _search_fixed_count(
    gains: Sequence[Factor],
    distances: Sequence[Floats],
    order: list[int],
    max_gains: Floats,
    required_gain: float,
    change_count: int,
) -> Ints | None:
    choices = np.zeros((1, len(distances)), np.int32)
    distance, gain, count = np.zeros(1), np.zeros(1), np.zeros(1, np.intp)
    for position, feature in enumerate(order):
        later = order[position + 1 :]
        choice_count = len(distances[feature])
        parents, new_choices = np.divmod(np.arange(len(gain) * choice_count), choice_count)
        choices, gain = choices[parents], gain[parents]
        choices[:, feature] = new_choices
        distance = distance[parents] + distances[feature][new_choices]
        count = count[parents] + (new_choices > 0)
        # An open term has one decided feature and one later feature; its gain is still unknown.
        open_features, open_gain, undecided = set[int](), 0.0, set(later)
        for scope, points in gains:
            if undecided.isdisjoint(scope):
                if feature in scope:
                    gain += points[tuple(choices[:, index] for index in scope)]
            elif decided := set(scope) - undecided:
                open_features |= decided
                open_gain += float(points.max())
        later_gains = _sum_largest(max_gains[later], change_count)
        bounds = gain + open_gain + later_gains[np.maximum(change_count - count, 0)]
        kept = np.flatnonzero((count <= change_count) & (bounds >= required_gain))
        if not len(kept):
            return None
        keys = [count[kept], *(choices[kept, index] for index in open_features)]
        kept = kept[_find_undominated(np.array(keys), distance[kept], gain[kept])]
        choices, distance, gain, count = choices[kept], distance[kept], gain[kept], count[kept]
    return np.asarray(choices[np.lexsort((-gain, distance.round(12)))[0]])


def _find_undominated(keys: Ints, distance: Floats, gain: Floats) -> Ints:
    """Return the indices that no column of equal `keys` matches in both distance and gain."""
    order = np.lexsort((-gain, distance, *keys))
    groups = np.append(0, np.diff(keys[:, order]).any(axis=0).cumsum())
    ranks = np.sort(gain).searchsorted(gain[order]) + groups * len(gain)
    return order[np.append(True, ranks[1:] > np.maximum.accumulate(ranks)[:-1])]


def _sum_largest(values: Floats, max_count: int) -> Floats:
    """Return the sum of the k largest of the non-negative `values`, for k up to `max_count`."""
    largest = np.zeros(max_count + 1)
    largest[1 : len(values) + 1] = np.sort(values)[::-1][:max_count]
    return largest.cumsum()


def _order_features(factors: Sequence[Factor]) -> list[int]:
    """Return the features in depth-first order of the interactions, so that few are open."""
    pairs = [scope for scope, _ in factors if len(scope) == 2]
    visited: dict[int, None] = {}
    stack = [scope[0] for scope, _ in reversed(factors) if len(scope) == 1]
    while stack:
        if (feature := stack.pop()) not in visited:
            visited[feature] = None
            stack += [index for scope in pairs if feature in scope for index in scope]
    return list(visited)
