"""The command registry and entry point. To add a command, list its module in `COMMANDS`."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

import typer
from typer.exceptions import TyperException

from binwright.base.kernels import Kernel
from binwright.cli.command import make_command
from binwright.console.output import print_diagnostic

# About the CPU seconds that importing numba and loading cached kernels take.
_INTERPRETER_BUDGET = 0.5
# These commands would exhaust that budget by resampling, or they report the times of methods.
_ALWAYS_COMPILED_COMMANDS = {"screen", "scorecard", "build", "compare", "study", "stability"}

# Each module in `binwright.cli` defines the command function of the same name.
COMMANDS = [
    "fit",
    "apply",
    "screen",
    "scorecard",
    "build",
    "score",
    "decisions.cutoff",
    "decisions.calibrate",
    "decisions.grades",
    "decisions.challenge",
    "decisions.rejects",
    "decisions.counterfactual",
    "compare",
    "study",
    "stability",
    "sql",
    "pmml",
    "monitor",
    "report",
    "methods",
    "demo",
]


def _get_command_name(module_name: str) -> str:
    return module_name.rpartition(".")[2]


def create_app(module_names: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help="Optimal binning, Weight of Evidence and feature stability for loan tables.",
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)  # keeps the command name in the syntax if there is only one
    for module_name in module_names:
        module = import_module(f"binwright.cli.{module_name}")
        app.command()(make_command(getattr(module, _get_command_name(module_name))))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    is_own_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else arguments
    # Only the invoked command is imported, and inspected by typer.
    module_names = [name for name in COMMANDS if _get_command_name(name) in arguments[:1]]
    if is_own_process:
        # Garbage collection of library objects, during import and again at exit, would take a
        # third of a short run.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
        if _ALWAYS_COMPILED_COMMANDS.isdisjoint(arguments[:1]):
            Kernel.interpreter_budget = _INTERPRETER_BUDGET
    app = create_app(module_names or COMMANDS)
    try:
        return app(arguments or ["--help"], prog_name="binwright", standalone_mode=False) or 0
    except TyperException as error:
        print_diagnostic("error", error.format_message())
        return error.exit_code
