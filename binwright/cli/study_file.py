"""The TOML file of `binwright study`. Its paths are relative to its own directory."""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic import Field

from binwright.base.config_file import ConfigTable, TextList
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice
from binwright.benchmark import Instance, generate_instances, make_instances
from binwright.cli.loading import load_training
from binwright.cli.table_section import TableSection
from binwright.core.registry import METHODS, Method


class StudyTableSection(TableSection):
    """A `[[tables]]` entry."""

    name: str | None = None

    def load_instances(self, directory: Path) -> list[Instance]:
        table = self.build_table_options(directory)
        data = load_training(table, self.build_period_options())
        return make_instances(
            data.features,
            data.y,
            name=self.name or table.path.name.partition(".")[0],
            weights=data.weights,
            period=data.period,
            cluster=data.cluster,
            overrides=data.overrides,
        )


class GeneratorSection(ConfigTable):
    """A `[[generated]]` entry. The keys are the parameters of `generate_instances`."""

    count: int
    seed: int | None = None
    families: TextList | None = None
    row_count: int | None = None
    event_rate: float | None = None


class VariantSection(ConfigTable):
    """A `[variants.LABEL]` table: a registered method with other settings."""

    method: str
    settings: dict[str, Any] = Field(default_factory=dict)

    def make_method(self) -> Method:
        check_choice("method", self.method, METHODS)
        method_class = METHODS[self.method]
        for name in self.settings:
            check_choice(f"{self.method} setting", name, inspect.signature(method_class).parameters)
        return method_class(**self.settings)


class StudyFile(ConfigTable):
    methods: TextList
    modules: TextList = Field(default_factory=list)
    variants: dict[str, VariantSection] = Field(default_factory=dict)
    tables: list[StudyTableSection] = Field(default_factory=list)
    generated: list[GeneratorSection] = Field(default_factory=list)
    options: Any = None
    seeds: Any = 1
    time_limit: float = 60.0
    n_jobs: int = 1

    def load_methods(self, directory: Path) -> dict[str, Method]:
        """Import `modules`, and return `methods` followed by the variants that it does not list."""
        for module in self.modules:
            _import_method_module(module, directory)
        return {
            label: self.variants.get(label, VariantSection(method=label)).make_method()
            for label in [*self.methods, *self.variants]
        }

    def load_instances(self, directory: Path) -> list[Instance]:
        if not self.tables and not self.generated:
            raise BinwrightError("the study has no instances; add [[tables]] or [[generated]]")
        instances = [item for table in self.tables for item in table.load_instances(directory)]
        for section in self.generated:
            instances += generate_instances(**section.model_dump(exclude_unset=True))
        return instances


def _import_method_module(module: str, directory: Path) -> None:
    """Import a module name or a `.py` path through `sys.path`, which the workers inherit."""
    path = (directory / module).resolve() if module.endswith(".py") else None
    sys.path.append(str(path.parent if path else directory.resolve()))
    try:
        imported = import_module(path.stem if path else module)
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise BinwrightError(f"cannot import {module!r} from `modules`: {reason}") from error
    if path and Path(imported.__file__ or "").resolve() != path:
        raise BinwrightError(f"{module!r} has the name of another Python module; rename the file")
