"""The two forms of a search state: tuples for user functions, and labels for kernels."""

from itertools import chain

import numpy as np

from binwright.base.arrays import (
    Ints,
    compile_nonallocating_kernel,
    compile_subroutine,
)
from binwright.base.errors import BinwrightError

# A bin is an ascending tuple of prebin indices. Prebins are the intervals of the initial grid, or
# the levels of a categorical column. Numerical bins are contiguous and in order.
type Bin = tuple[int, ...]
type State = tuple[Bin, ...]
# The bin index of each prebin; no index is skipped. In a 2-D array, each row is one state.
type Labels = Ints

LABEL_DTYPE = np.int16


def encode_state(state: State) -> tuple[Labels, list[int]]:
    """Return the labels of `state`, and the ascending prebins that they refer to.

    Kernels do not check their indices, so a state that would skip a label is an error.
    """
    label_by_prebin = {prebin: label for label, prebins in enumerate(state) for prebin in prebins}
    prebins = sorted(chain.from_iterable(state))
    if not (state and all(map(len, state))) or len(label_by_prebin) < len(prebins):
        raise BinwrightError(
            f"invalid search state {state!r}; expected nonempty bins that contain each prebin "
            "index exactly once. Check the functions in `moves`"
        )
    return np.array([label_by_prebin[prebin] for prebin in prebins], LABEL_DTYPE), prebins


def decode_state(labels: Labels, prebins: list[int] | None = None) -> State:
    """Invert `encode_state`. By default, the prebins are 0, 1, 2 and so on."""
    label_list = labels.tolist()
    bins: list[list[int]] = [[] for _ in range(max(label_list) + 1)]
    for prebin, label in zip(prebins or range(len(labels)), label_list, strict=True):
        bins[label].append(prebin)
    return tuple(map(tuple, bins))


def convert_edges_to_labels(edges: Ints) -> Labels:
    return np.arange(len(edges) - 1, dtype=LABEL_DTYPE).repeat(edges[1:] - edges[:-1])


@compile_subroutine
def count_bins(labels: Labels) -> int:
    max_label = 0
    for prebin in range(len(labels)):
        max_label = max(max_label, labels[prebin])
    return max_label + 1


@compile_nonallocating_kernel
def copy_labels(source: Labels, destination: Labels) -> None:
    """Copy in a loop, which compiles seconds faster than a slice assignment."""
    for prebin in range(len(source)):
        destination[prebin] = source[prebin]


@compile_subroutine
def count_prebins(labels: Labels, label: int) -> int:
    count = 0
    for prebin in range(len(labels)):
        count += labels[prebin] == label
    return count


@compile_subroutine
def shift_labels(labels: Labels, min_label: int, offset: int) -> None:
    for prebin in range(len(labels)):
        labels[prebin] += offset * (labels[prebin] >= min_label)


@compile_subroutine
def remove_bin_if_empty(labels: Labels, label: int) -> None:
    if not count_prebins(labels, label):
        shift_labels(labels, label, -1)
