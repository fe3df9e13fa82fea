"""The TOML file of `binwright build`. Its paths are relative to its own directory."""

from dataclasses import fields
from datetime import date
from typing import Annotated, Any, Literal, Self, get_type_hints

import pandas as pd
from pydantic import BeforeValidator, Field, create_model, model_validator

from binwright.base.config_file import ConfigTable, TextList
from binwright.base.errors import BinwrightError
from binwright.base.validation import check_choice
from binwright.cli.card_fit import CardFitOptions, JointFitOptions, PointOptions
from binwright.cli.options import BinOptions
from binwright.cli.screen import SelectionOptions
from binwright.cli.table_section import TableSection
from binwright.decisions.grade_search import GradeOptions
from binwright.inputs.weights import WeightKind
from binwright.scoring.joint.point_constraints import (
    MaxPointRange,
    NoBetterThan,
    PinnedPoints,
    PointConstraint,
)

# A number stands for its text, as on the command line.
type Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if type(value) in {int, float} else value)
]

_POINT_CONSTRAINTS: dict[str, type[PointConstraint]] = {
    "pinned_points": PinnedPoints,
    "max_point_range": MaxPointRange,
    "no_better_than": NoBetterThan,
}
_TOML_TYPES: dict[Any, Any] = {list[str] | None: TextList | None, str | None: Text | None}


class OptionSection(ConfigTable):
    """A table whose keys include the fields of some groups of options."""

    def build_options[G](self, group: type[G], **other_values: Any) -> G:
        names = {option.name for option in fields(group)}  # type: ignore[arg-type]
        return group(**self.model_dump(include=names), **other_values)


def make_option_section(*groups: Any, omitted_names: tuple[str, ...] = ()) -> Any:
    """Return an `OptionSection` with a key for each field of the dataclasses `groups`."""
    keys: dict[str, Any] = {}
    for group in groups:
        types = get_type_hints(group)
        for option in fields(group):
            if option.name not in omitted_names:
                keys[option.name] = (
                    _TOML_TYPES.get(types[option.name], types[option.name]),
                    option.default,
                )
    return create_model("Options", __base__=OptionSection, **keys)


class DataSection(TableSection):
    weight_kind: WeightKind = "sampling"
    sha256: str | None = None


class SplitSection(ConfigTable):
    out_of_time: date | Text | None = None
    holdout: Annotated[float, Field(gt=0, lt=1)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    path: str | None = None

    @model_validator(mode="after")
    def check_rule(self) -> Self:
        if len(self.model_fields_set - {"seed"}) != 1:
            raise BinwrightError("give exactly one of out_of_time, holdout and path")
        if "seed" in self.model_fields_set and self.holdout is None:
            raise BinwrightError("seed applies only to a holdout; remove it")
        return self


class BinsSection(make_option_section(BinOptions, omitted_names=("weight_kind",))):  # type: ignore[misc]
    path: str | None = None


class CardSection(make_option_section(JointFitOptions, SelectionOptions, PointOptions)):  # type: ignore[misc]
    score_range: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None

    @model_validator(mode="after")
    def check_scaling(self) -> Self:
        if self.score_range and (names := self.model_fields_set & {"base_points", "pdo"}):
            raise BinwrightError(f"score_range determines {min(names)}; remove one of the two")
        return self


class PointConstraintSection(ConfigTable):
    """A `[[point_constraints]]` entry. Without `value` or `reference`, it means missing values."""

    type: str
    feature: str
    value: Any = None
    reference: Any = None
    points: float | None = None
    limit: float | None = None

    @model_validator(mode="after")
    def check_parameters(self) -> Self:
        self.build_constraint()
        return self

    def build_constraint(self) -> PointConstraint:
        check_choice("type", self.type, _POINT_CONSTRAINTS)
        constraint_class = _POINT_CONSTRAINTS[self.type]
        names = [parameter.name for parameter in fields(constraint_class)]
        for name in sorted(self.model_fields_set - {"type"}):
            check_choice(f"{self.type} key", name, names)
        return constraint_class(**{name: getattr(self, name) for name in names})


class CalibrationSection(ConfigTable):
    event_rate: Annotated[float, Field(gt=0, lt=1)]


class MasterGrade(ConfigTable):
    grade: Text
    max_pd: float
    pd: float | None = None


def _convert_master_scale(scale: Any) -> Any:
    if isinstance(scale, dict):
        return [{"grade": grade, "max_pd": bound} for grade, bound in scale.items()]
    return scale


class GradesSection(make_option_section(GradeOptions)):  # type: ignore[misc]
    labels: TextList | None = None
    master_scale: Annotated[list[MasterGrade] | None, BeforeValidator(_convert_master_scale)] = None

    @model_validator(mode="after")
    def check_options(self) -> Self:
        other_names = self.model_fields_set - {"master_scale"}
        if self.master_scale is not None and other_names:
            raise BinwrightError(f"{min(other_names)} does not apply with master_scale; remove it")
        self.build_options(GradeOptions)
        return self

    def build_master_scale(self) -> pd.DataFrame:
        return pd.DataFrame([row.model_dump(exclude_none=True) for row in self.master_scale or ()])


class CutoffSection(ConfigTable):
    score: float | None = None
    approval_rate: float | None = None
    max_event_rate: float | None = None
    gain: float | None = None
    loss: float | None = None
    sample: Literal["development", "validation"] = "development"

    @model_validator(mode="after")
    def check_criterion(self) -> Self:
        criteria = {"score"}, {"approval_rate"}, {"max_event_rate"}, {"gain", "loss"}
        if self.model_fields_set - {"sample"} not in criteria:
            raise BinwrightError(
                "give exactly one of score, approval_rate, max_event_rate, or gain with loss"
            )
        return self


class OutputsSection(ConfigTable):
    card: str | None = None
    points: str | None = None
    scores: str | None = None
    gains: str | None = None
    report: str | None = None
    sql: str | None = None
    pmml: str | None = None


class ReportSection(ConfigTable):
    title: str = "Scorecard report"
    alpha: float = 0.05


class SqlSection(ConfigTable):
    """The keys are the parameters of `Scorecard.to_sql`."""

    table: str
    dialect: str = "duckdb"
    keep: TextList | None = None
    columns: dict[str, str] | None = None
    detail: bool = False
    probability: bool = False
    grade: bool = False
    reasons: int = 0


class PmmlSection(ConfigTable):
    reasons: int = 3


class Recipe(ConfigTable):
    data: DataSection
    split: SplitSection | None = None
    bins: BinsSection = Field(default_factory=BinsSection)
    columns: dict[str, dict[str, Any]] = Field(default_factory=dict)
    card: CardSection = Field(default_factory=CardSection)
    point_constraints: list[PointConstraintSection] = Field(default_factory=list)
    calibration: CalibrationSection | None = None
    grades: GradesSection | None = None
    cutoff: CutoffSection | None = None
    outputs: OutputsSection = Field(default_factory=OutputsSection)
    report: ReportSection = Field(default_factory=ReportSection)
    sql: SqlSection | None = None
    pmml: PmmlSection = Field(default_factory=PmmlSection)

    @model_validator(mode="after")
    def check_dependencies(self) -> Self:
        is_out_of_time = self.split and self.split.out_of_time is not None
        dependencies = {
            "split.out_of_time needs data.period": (is_out_of_time, self.data.period),
            "point_constraints need card.joint = true": (self.point_constraints, self.card.joint),
            "outputs.sql needs a [sql] table that names the `table`": (self.outputs.sql, self.sql),
            "sql.grade needs a [grades] table": (self.sql and self.sql.grade, self.grades),
            'cutoff.sample = "validation" needs a [split] table': (
                self.cutoff and self.cutoff.sample == "validation",
                self.split,
            ),
        }
        for name in self.model_fields_set & {"report", "sql", "pmml"}:
            message = f"the [{name}] table needs a path in outputs.{name}"
            dependencies[message] = True, getattr(self.outputs, name)
        for message, (is_used, prerequisite) in sorted(dependencies.items()):
            if is_used and not prerequisite:
                raise BinwrightError(message)
        self.build_fit_options().validate_options()
        return self

    @model_validator(mode="after")
    def check_point_constraints(self) -> Self:
        """Refuse a step after the fit that would move the points that a constraint states."""
        types = {section.type for section in self.point_constraints}
        if self.card.score_range and (names := types - {"no_better_than"}):
            raise BinwrightError(
                f"card.score_range would change the points of a {min(names)} constraint; set "
                "card.base_points and card.pdo instead"
            )
        if self.calibration and "pinned_points" in types:
            raise BinwrightError(
                "[calibration] would change the points of a pinned_points constraint; remove one "
                "of the two, or use no_better_than"
            )
        return self

    def build_fit_options(self) -> CardFitOptions:
        return CardFitOptions(
            bin_options=self.bins.build_options(BinOptions, weight_kind=self.data.weight_kind),
            periods=self.data.build_period_options(),
            selection=self.card.build_options(SelectionOptions),
            point_options=self.card.build_options(PointOptions),
            joint_options=self.card.build_options(JointFitOptions),
        )
