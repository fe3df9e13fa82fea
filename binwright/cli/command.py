"""Adapts a function to a typer command with option groups, output checks and one-line errors.

A parameter whose type is a dataclass stands for all of that dataclass's fields, so a group of
options is declared once. Paths declared with `make_output_option` are checked first.
"""

import inspect
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import is_dataclass
from inspect import Parameter
from pathlib import Path
from typing import Any, get_args

import typer

from binwright.base.errors import BinwrightError, BinwrightWarning
from binwright.console.output import print_diagnostic
from binwright.console.progress import show_progress
from binwright.files.formats import get_output_format
from binwright.files.writing.atomic import check_output_path


def make_command(function: Callable[..., None]) -> Callable[..., None]:
    """Wrap `function` so that typer sees its option groups as individual parameters."""
    parameters = list(_flatten_parameters(function))

    def run_command(**values: Any) -> None:
        with _report_diagnostics(), show_progress(f"binwright {function.__name__}"):
            _check_outputs(parameters, values)
            _call_with_groups(function, values)

    run_command.__name__, run_command.__doc__ = function.__name__, function.__doc__
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run_command


def _flatten_parameters(function: Callable[..., object]) -> Iterator[Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if _is_option_group(parameter):
            yield from _flatten_parameters(parameter.annotation)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _call_with_groups(function: Callable[..., object], values: dict[str, Any]) -> object:
    """Call `function`, building each option group from the flat `values`."""
    arguments = {
        name: _call_with_groups(parameter.annotation, values)
        if _is_option_group(parameter)
        else values[name]
        for name, parameter in inspect.signature(function).parameters.items()
    }
    return function(**arguments)


def _is_option_group(parameter: Parameter) -> bool:
    return isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)


def _check_outputs(parameters: list[Parameter], values: dict[str, Any]) -> None:
    """Validate every output path against the inputs and the preceding outputs."""
    inputs: list[Path] = []
    outputs: list[tuple[Path, bool]] = []
    for parameter in parameters:
        if isinstance(path := values[parameter.name], Path):
            metadata = get_args(parameter.annotation)[1:]
            if output_options := [item for item in metadata if getattr(item, "writable", False)]:
                outputs.append((path, output_options[0].metavar == "TABLE"))
            else:
                inputs.append(path)
    for index, (path, is_table) in enumerate(outputs):
        check_output_path(path, inputs + [earlier_path for earlier_path, _ in outputs[:index]])
        if is_table:
            get_output_format(path)


@contextmanager
def _report_diagnostics() -> Iterator[None]:
    """Print each warning or error as one line on stderr; an error exits with status 1."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", BinwrightWarning)
        warnings.showwarning = lambda message, *_, **__: print_diagnostic("warning", message)
        try:
            yield
        except BrokenPipeError:
            raise  # as in `binwright ... | head`, on which typer exits silently
        except (BinwrightError, OSError, MemoryError) as error:
            print_diagnostic(
                "error", "there is not enough memory" if isinstance(error, MemoryError) else error
            )
            raise typer.Exit(1) from None
