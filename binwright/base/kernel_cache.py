"""A disk cache for numba kernels that loads quickly, and whose failures only cost a compilation.

numba's `cache=True` raises if no directory is writable or if a write fails. It has no public option
for either case, so this module sets the dispatcher's `_cache`, as `cache=True` does.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

_CACHE_ERRORS = (OSError, EOFError, UnpicklingError)


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, target_context: Any) -> Any:
        # The base method first imports the compiler's whole library, SciPy included. Machine code
        # needs only the runtime, and after a cache miss the compiler imports the library itself.
        rtsys.initialize(target_context)
        with suppress(*_CACHE_ERRORS):
            return self._load_overload(signature, target_context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except _CACHE_ERRORS:
            # numba writes the index first, so it may now name an older version's data file.
            with suppress(OSError):
                self.flush()


def create_dispatcher(
    function: Callable[..., Any], new_subroutines: Iterable[Callable[..., Any]], **options: bool
) -> Any:
    """Return a cached dispatcher of `function`, which may call `new_subroutines`."""
    for subroutine in new_subroutines:
        register_jitable(subroutine)
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
    with suppress(RuntimeError):  # no cache directory is writable
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


def has_machine_code(dispatcher: Any) -> bool:
    """Return whether `dispatcher` has compiled code in memory or in its disk cache."""
    if not dispatcher.signatures and isinstance(dispatcher._cache, _OptionalCache):
        with suppress(*_CACHE_ERRORS):
            return bool(dispatcher._cache._cache_file._load_index())
    return bool(dispatcher.signatures)
