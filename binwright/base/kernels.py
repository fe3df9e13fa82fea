"""Tiered execution of kernels: numba is imported only when a call needs machine code.

Importing numba and loading cached kernels takes longer than interpreting the kernels of a command
on a small file, and compiling them takes ten times as long. The command line therefore sets an
interpreter budget. Without one, as in calls of the library, every kernel is compiled.
"""

import sys
from collections.abc import Callable
from functools import cached_property, update_wrapper
from inspect import signature
from itertools import compress
from threading import Lock
from time import thread_time
from typing import Any, get_origin

# Marks an array parameter of which a kernel reads only a small part, as a binary search does.
type Searched[A] = A

# The total size of the other array arguments, which bounds the duration of one interpreted call.
MAX_INTERPRETED_ELEMENTS = 15_000
# Once numba is imported, the interpreter only avoids the compilation of rarely called kernels.
_MAX_BUDGET_WITH_NUMBA = 0.2

unregistered_subroutines: list[Callable[..., Any]] = []
_dispatcher_lock = Lock()


class Kernel:
    """A function that becomes a numba dispatcher on its first call in the compiled tier."""

    # The remaining CPU seconds in the interpreter, for all kernels together.
    interpreter_budget = 0.0
    # As a slot, `__call__` can hold the dispatcher, so compiled calls add no Python frame.
    __slots__ = ("__call__", "__dict__")

    def __init__(self, function: Callable[..., Any], *, is_tiered: bool, **options: bool) -> None:
        self.function, self.is_tiered, self._options = function, is_tiered, options
        self._dispatcher: Any = None
        self.__call__: Callable[..., Any] = self._select_tier
        update_wrapper(self, function)

    def get_dispatcher(self) -> Any:
        from binwright.base.kernel_cache import create_dispatcher

        with _dispatcher_lock:
            if self._dispatcher is None:
                # An import in another thread may append subroutines meanwhile, so pop each one.
                subroutines = [unregistered_subroutines.pop() for _ in unregistered_subroutines[:]]
                self._dispatcher = create_dispatcher(self.function, subroutines, **self._options)
                Kernel.interpreter_budget = min(Kernel.interpreter_budget, _MAX_BUDGET_WITH_NUMBA)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """The attribute from which numba infers the type of a kernel that another one calls."""
        return self.get_dispatcher()._numba_type_

    @cached_property
    def _scanned_flags(self) -> list[bool]:
        parameters = signature(self.function).parameters.values()
        return [get_origin(parameter.annotation) is not Searched for parameter in parameters]

    def _should_interpret(self, arguments: tuple[Any, ...]) -> bool:
        if not self.is_tiered or Kernel.interpreter_budget <= 0:
            return False
        size = sum(getattr(item, "size", 0) for item in compress(arguments, self._scanned_flags))
        return size <= MAX_INTERPRETED_ELEMENTS and not self._is_quick_to_load()

    def _is_quick_to_load(self) -> bool:
        if "numba" not in sys.modules:
            return False
        from binwright.base.kernel_cache import has_machine_code

        return has_machine_code(self.get_dispatcher())

    def _select_tier(self, *arguments: Any) -> Any:
        import numpy as np

        if not self._should_interpret(arguments):
            self.__call__ = self.get_dispatcher()
            return self(*arguments)
        budget, start = Kernel.interpreter_budget, thread_time()
        with np.errstate(all="ignore"):  # machine code does not warn
            result = self.function(*arguments)
        # `budget` is from before the call, so that nested kernels count only once.
        Kernel.interpreter_budget = min(Kernel.interpreter_budget, budget - (thread_time() - start))
        return result


class UnsignedCast:
    """`np.uintp` in machine code, and `int` in the interpreter, where it is ten times as fast."""

    __call__ = staticmethod(int)

    @property
    def _numba_type_(self) -> Any:
        from numba import types

        return types.NumberClass(types.uintp)
