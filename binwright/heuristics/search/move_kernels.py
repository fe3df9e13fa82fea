"""The built-in moves, compiled. `moves` documents them.

Each changes `labels` in place. Its random input is uniform draws from [0, 1), so that a search can
repeat a move exactly.
"""

from binwright.base.arrays import Floats, Ints, compile_nonallocating_kernel, compile_subroutine
from binwright.heuristics.search.states import (
    Labels,
    count_bins,
    count_prebins,
    remove_bin_if_empty,
    shift_labels,
)

ADD_CUT, DROP_CUT, MOVE_CUT, REPLACE_CUT, MOVE_LEVEL, SWAP_LEVELS = range(6)
DRAWS_PER_MOVE = 5  # one selects the move, and a move uses up to four


@compile_nonallocating_kernel
def apply_random_moves(states: Labels, state_indices: Ints, codes: Ints, draws: Floats) -> None:
    """Apply one move to `states[state_indices[i]]` with `draws[i]`, for each `i`."""
    for index in range(len(state_indices)):
        apply_random_move(states[state_indices[index]], codes, draws[index])


@compile_nonallocating_kernel
def apply_random_move(labels: Labels, codes: Ints, draws: Floats) -> None:
    """Apply a move that is selected uniformly from `codes`."""
    code = codes[int(draws[0] * len(codes))]
    if code in (DROP_CUT, REPLACE_CUT):
        _drop_cut(labels, draws[1])
    if code in (ADD_CUT, REPLACE_CUT):
        _add_cut(labels, draws[2])
    if code == MOVE_CUT:
        _move_cut(labels, draws[1], draws[2], draws[3])
    if code == MOVE_LEVEL:
        _move_level(labels, draws[1], draws[2], draws[3])
    if code == SWAP_LEVELS:
        _swap_levels(labels, draws[1], draws[2], draws[3], draws[4])


@compile_subroutine
def _add_cut(labels: Labels, position_draw: float) -> None:
    bin_count = count_bins(labels)
    offset = 1 + int(position_draw * (len(labels) - bin_count))
    for label in range(bin_count):
        size = count_prebins(labels, label)
        if offset < size:
            shift_labels(labels, label + 1, 1)
            _transfer_prebins(labels, label, offset, size, label + 1)
            break
        offset -= size - 1


@compile_subroutine
def _drop_cut(labels: Labels, cut_draw: float) -> None:
    shift_labels(labels, 1 + int(cut_draw * (count_bins(labels) - 1)), -1)


@compile_subroutine
def _move_cut(labels: Labels, cut_draw: float, side_draw: float, distance_draw: float) -> None:
    left = int(cut_draw * (count_bins(labels) - 1))
    # The number of unused cut positions in each of the two bins.
    left_count, right_count = count_prebins(labels, left) - 1, count_prebins(labels, left + 1) - 1
    if right_count < 0 or left_count + right_count == 0:
        return
    distance = distance_draw * distance_draw
    if side_draw * (left_count + right_count) < left_count:
        offset = left_count - int(distance * left_count)
        _transfer_prebins(labels, left, offset, left_count + 1, left + 1)
    else:
        _transfer_prebins(labels, left + 1, 0, 1 + int(distance * right_count), left)


@compile_subroutine
def _move_level(labels: Labels, source_draw: float, level_draw: float, target_draw: float) -> None:
    bin_count = count_bins(labels)
    source, target = int(source_draw * bin_count), int(target_draw * bin_count)
    level = _select_prebin(labels, source, level_draw)
    if target == source:  # insert a new bin before the source
        shift_labels(labels, source, 1)
        source += 1
    labels[level] = target
    remove_bin_if_empty(labels, source)


@compile_subroutine
def _swap_levels(
    labels: Labels,
    first_bin_draw: float,
    first_draw: float,
    second_bin_draw: float,
    second_draw: float,
) -> None:
    bin_count = count_bins(labels)
    first = _select_prebin(labels, int(first_bin_draw * bin_count), first_draw)
    second = _select_prebin(labels, int(second_bin_draw * bin_count), second_draw)
    labels[first], labels[second] = labels[second], labels[first]


@compile_subroutine
def _select_prebin(labels: Labels, label: int, draw: float) -> int:
    """Return a uniformly selected prebin of the bin `label`."""
    prebin, remaining_count = -1, 1 + int(draw * count_prebins(labels, label))
    while remaining_count:
        prebin += 1
        remaining_count -= labels[prebin] == label
    return prebin


@compile_subroutine
def _transfer_prebins(labels: Labels, source: int, start: int, stop: int, target: int) -> None:
    """Move the slice `start:stop` of the prebins of the bin `source` to the bin `target`."""
    rank = 0
    for prebin in range(len(labels)):
        if labels[prebin] == source:
            if start <= rank < stop:
                labels[prebin] = target
            rank += 1
