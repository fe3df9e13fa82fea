"""Array type aliases and the numba compilation decorators."""

from collections.abc import Callable
from functools import cache, wraps
from inspect import unwrap
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from binwright.base.kernels import Kernel, UnsignedCast, unregistered_subroutines

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Kind = Literal["numerical", "categorical"]
type DeclaredKind = Literal["numerical", "categorical", "ordinal"]
type Level = str | int | float | bool

KINDS: tuple[Kind, ...] = ("numerical", "categorical")

# In a kernel, an unsigned index removes numba's test for a negative index from an array access.
to_unsigned: Callable[[Any], int] = UnsignedCast()


def compile_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first use, cache it on disk if possible, and release the GIL."""
    return cast(F, Kernel(function, is_tiered=False))


def compile_tiered_kernel[F: Callable[..., Any]](function: F) -> F:
    """Like `compile_kernel`, but a command may interpret `function` while its inputs are small."""
    return cast(F, Kernel(function, is_tiered=True))


def compile_nonallocating_kernel[F: Callable[..., Any]](function: F) -> F:
    """Like `compile_kernel`, for code that creates no array and so needs no reference counts."""
    return cast(F, Kernel(function, is_tiered=False, _nrt=False))


def allow_callbacks[F: Callable[..., Any]](kernel: F) -> F:
    """Interpret `kernel` in each call that has a callable among its positional arguments.

    numba removes the branches that would call an argument which is None. One loop can therefore
    run compiled with its built-in rules, and interpreted with a user's functions.
    """
    function = unwrap(kernel)

    @wraps(function)
    def run_kernel(*arguments: Any) -> Any:
        return (function if any(map(callable, arguments)) else kernel)(*arguments)

    return cast(F, run_kernel)


def compile_subroutine[F: Callable[..., Any]](function: F) -> F:
    """Let kernels call `function`, without compiling a Python entry point for it."""
    unregistered_subroutines.append(function)
    return function


def make_read_only[A: NDArray[Any]](array: A) -> A:
    """Return a contiguous read-only view, so that kernels compile for one array type only."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return cast(A, view)


def convert_whole_counts(counts: Floats) -> NDArray[Any]:
    """Return `counts` as integers if all of them are whole, and else unchanged."""
    return counts if (counts % 1).any() or counts.sum() >= 2**53 else counts.astype(np.int64)


def expand_ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return the concatenated ranges, and the index of the range of each of their elements."""
    sizes = stops - starts
    range_indices = np.repeat(np.arange(len(sizes)), sizes)
    return np.arange(len(range_indices)) + np.repeat(stops - sizes.cumsum(), sizes), range_indices


@cache
def enumerate_subsets(item_count: int) -> Bools:
    """Return the (2 ** item_count, item_count) membership matrix; row m is the bit mask m."""
    return make_read_only((np.arange(2**item_count)[:, None] >> np.arange(item_count)) & 1 == 1)


def take_values(values: Floats, indices: Ints) -> Floats:
    """Return `values[indices]` without NumPy's index conversion and bounds check."""
    output = np.empty(len(indices))
    _take_values(values, indices, output)
    return output


@compile_tiered_kernel
def _take_values(values: Floats, indices: Ints, output: Floats) -> None:
    for position in range(len(indices)):
        output[position] = values[indices[position]]
