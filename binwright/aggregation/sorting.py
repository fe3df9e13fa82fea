"""An argsort of floats that runs on NumPy's SIMD sort of values, which is several times faster."""

import numpy as np

from binwright.base.arrays import Floats, Ints, compile_kernel

_MIN_PACKED_ROWS = 2_000


def sort_with_indices(values: Floats) -> tuple[Floats, Ints]:
    """Return float64 `values`, which contain no NaN, in ascending order, and their indices."""
    if len(values) >= _MIN_PACKED_ROWS:
        keys, sorted_values = np.empty(len(values), np.uint64), np.empty(len(values))
        index_bits = len(values).bit_length()
        _pack_keys(values.view(np.uint64), np.uint64(index_bits), keys)
        keys.view(np.float64).sort()  # faster than the integer sort, in the same order
        if _unpack_keys(keys.view(np.int64), (1 << index_bits) - 1, values, sorted_values):
            return sorted_values, keys.view(np.int64)
    order = values.argsort()
    return values[order], order


@compile_kernel
def _pack_keys(bit_patterns: Ints, index_bits: np.uint64, keys: Ints) -> None:
    """Write keys that hold the leading bits of each value's rank order above its index."""
    sign_bit = np.uint64(1) << np.uint64(63)
    for index in range(len(keys)):
        bits = bit_patterns[index]
        ordered_bits = ~bits if bits & sign_bit else bits | sign_bit
        # Make each key the bit pattern of a positive normal float.
        ordered_bits = (ordered_bits >> np.uint64(2)) + (np.uint64(1) << np.uint64(52))
        keys[index] = (ordered_bits >> index_bits << index_bits) | np.uint64(index)


@compile_kernel
def _unpack_keys(keys: Ints, index_mask: int, values: Floats, sorted_values: Floats) -> bool:
    """Reduce sorted `keys` to indices, and order the values whose leading bits are equal.

    Returns False if there are too many of those for an insertion sort.
    """
    for position in range(len(keys)):
        keys[position] &= index_mask
        sorted_values[position] = values[np.uint64(keys[position])]
    remaining_moves = 8 * len(keys)
    for position in range(1, len(keys)):
        if sorted_values[np.uint64(position - 1)] <= sorted_values[np.uint64(position)]:
            continue
        value, index, target = sorted_values[position], keys[position], position
        while target and sorted_values[target - 1] > value:
            sorted_values[target], keys[target] = sorted_values[target - 1], keys[target - 1]
            target -= 1
            sorted_values[target], keys[target] = value, index
        remaining_moves -= position - target
        if remaining_moves < 0:
            return False
    return True
