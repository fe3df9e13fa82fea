"""Memoization of the steps that several methods repeat on one problem.

It is active only inside `share_results`, so a single fit neither stores nor reuses anything.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, cast

import numpy as np

from binwright.core.problem import Problem
from binwright.core.registry import Proposal

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("shared_results", default=None)


@contextmanager
def share_results() -> Iterator[None]:
    """Reuse the results of `shareable` functions in this thread, until the block ends."""
    with _results.set({}):
        yield


def shareable[F: Callable[..., Any]](function: F) -> F:
    """Key the result of `function` by its positional arguments. Callers must not modify it.

    Keyword arguments are not part of the key: a shared result reflects those of the first call.
    """

    @wraps(function)
    def get_result(*arguments: Any, **unkeyed_arguments: Any) -> Any:
        if (results := _results.get()) is None:
            return function(*arguments, **unkeyed_arguments)
        key = function, *map(_make_key, arguments)
        if key not in results:
            # The reference to `arguments` keeps their ids unique.
            results[key] = function(*arguments, **unkeyed_arguments), arguments
        return results[key][0]

    return cast(F, get_result)


def _make_key(argument: Any) -> Any:
    match argument:
        case Problem():
            return id(argument)
        case Proposal(cuts, groups, proved, bound, notes):
            cut_key = None if cuts is None else tuple(cuts)
            group_key = None if groups is None else tuple(tuple(sorted(group)) for group in groups)
            return cut_key, group_key, proved, bound, notes
        case np.ndarray():
            return argument.tobytes()
    return argument
