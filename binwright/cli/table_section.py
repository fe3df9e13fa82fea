"""The TOML form of the options that read a training table."""

import inspect
from pathlib import Path
from typing import Any, Literal

from binwright.base.config_file import ConfigTable, TextList
from binwright.cli.options import FileOptions, LabelOptions, PeriodOptions, TrainingOptions
from binwright.inputs.text.conventions import DateOrder, DecimalMark


class TableSection(ConfigTable):
    """The keys are the options of `binwright fit` that read a table."""

    path: str
    target: str
    event: TextList | None = None
    non_event: TextList | None = None
    exclude: TextList | None = None
    weights: str | None = None
    period: str | None = None
    period_unit: Literal["month", "quarter", "year"] | None = None
    cluster: str | None = None
    features: TextList | None = None
    drop: TextList | None = None
    categorical: TextList | None = None
    numerical: TextList | None = None
    ordinal: TextList | None = None
    special: TextList | None = None
    fixed_cuts: TextList | None = None
    cut_step: TextList | None = None
    sheet: str | None = None
    encoding: str = FileOptions.encoding
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    missing: TextList | None = None
    footer_rows: int | None = None
    unit_rows: int | None = None

    def build_table_options(self, directory: Path) -> TrainingOptions:
        """Return the options, with `path` relative to `directory`."""
        return TrainingOptions(
            path=directory / self.path,
            labels=LabelOptions(**self._select_fields(LabelOptions)),
            file=FileOptions(**self._select_fields(FileOptions)),
            feature=self.features,
            **self._select_fields(TrainingOptions),
        )

    def build_period_options(self) -> PeriodOptions:
        return PeriodOptions(**self._select_fields(PeriodOptions))

    def _select_fields(self, option_group: type) -> dict[str, Any]:
        return self.model_dump(include=set(inspect.signature(option_group).parameters) - {"path"})
