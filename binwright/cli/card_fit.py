"""The options and the fit of a scorecard, which `scorecard` and `build` share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from binwright.base.errors import BinwrightError, ColumnError
from binwright.cli.loading import (
    OpenedTable,
    TrainingData,
    add_file_conventions,
    read_training,
)
from binwright.cli.models import load_json_file
from binwright.cli.options import BinOptions, PeriodOptions, TrainingOptions, make_option
from binwright.cli.screen import SelectionOptions
from binwright.files.reading.header import normalize_name

if TYPE_CHECKING:
    from binwright.results.binning import Binning
    from binwright.scoring.card import Card
    from binwright.scoring.joint.point_constraints import PointConstraint

_PANEL = "Points"
_JOINT_PANEL = "Joint fit"
_JOINT_ONLY = ("max_features", "interactions")
_WOE_ONLY = ("penalty", "max_vif", "alpha_to_remove", "min_iv", "alpha", "max_correlation")


@dataclass(frozen=True, kw_only=True)
class PointOptions:
    base_points: Annotated[float, make_option(_PANEL, "N", "The score at the base odds.")] = 600
    odds: Annotated[float, make_option(_PANEL, "N", "The base odds: non-events to one event.")] = 50
    pdo: Annotated[float, make_option(_PANEL, "N", "The points that double the odds.")] = 20
    whole_points: Annotated[
        bool,
        typer.Option("--whole-points", help="Round each bin's points.", rich_help_panel=_PANEL),
    ] = False
    penalty: Annotated[float, make_option(_PANEL, "N", "The strength of a ridge penalty.")] = 0
    max_vif: Annotated[
        float, make_option("Selection", "VIF", "Maximum variance inflation factor.")
    ] = 10
    alpha_to_remove: Annotated[
        float, make_option("Selection", "P", "Maximum p-value of a coefficient.")
    ] = 0.3


@dataclass(frozen=True, kw_only=True)
class JointFitOptions:
    joint: Annotated[
        bool,
        typer.Option(
            "--joint", help="Choose all bins and points together.", rich_help_panel=_JOINT_PANEL
        ),
    ] = False
    max_features: Annotated[
        int | None, make_option(_JOINT_PANEL, "N", "Keep the N features that are best together.")
    ] = None
    interactions: Annotated[
        int, make_option(_JOINT_PANEL, "N", "Add up to N significant terms over two features.")
    ] = 0


@dataclass(frozen=True, kw_only=True)
class CardFitOptions:
    """Every option of the fit of either kind of card."""

    bin_options: BinOptions
    periods: PeriodOptions
    selection: SelectionOptions
    point_options: PointOptions
    joint_options: JointFitOptions

    def validate_options(self) -> None:
        """Raise on invalid options before the table is read."""
        from binwright.scoring.building import CardOptions
        from binwright.scoring.joint.building import JointOptions

        self.bin_options.validate_options(self.periods)
        CardOptions(**asdict(self.point_options)).build_scaling()
        joint_values = {name: getattr(self.joint_options, name) for name in _JOINT_ONLY}
        JointOptions(**joint_values).build_scaling()
        is_joint = self.joint_options.joint
        for group in self.joint_options, self.selection, self.point_options:
            for option in fields(group):
                is_set = getattr(group, option.name) != option.default
                if is_set and option.name in self._unused_names:
                    remedy = "remove one of the two" if is_joint else "add it"
                    relation = "does not apply with" if is_joint else "needs"
                    flag = option.name.replace("_", "-")
                    raise BinwrightError(f"--{flag} {relation} --joint; {remedy}")

    def fit_card(
        self, data: TrainingData, point_constraints: Sequence[PointConstraint] = ()
    ) -> Card:
        """Fit the card, and record in it how the table of `data` was read."""
        from binwright.scoring.building import build_card
        from binwright.scoring.joint.building import build_joint_card
        from binwright.scoring.labels import read_target_labels

        options = self.selection.to_arguments(data) | self.bin_options.to_fit_options()
        options |= asdict(self.point_options) | asdict(self.joint_options)
        build = build_joint_card if options.pop("joint") else build_card
        options = {name: value for name, value in options.items() if name not in self._unused_names}
        if point_constraints:
            options["point_constraints"] = point_constraints
        card = build(data.features, data.y, **options)
        labels = read_target_labels(data.source.read_column(data.target), data.y)
        return replace(
            _add_file_conventions(card, data),
            dropped=card.dropped | data.skipped,
            columns=tuple(
                name for name in data.source.column_names if name in data.features | data.skipped
            ),
            labels=replace(labels, excluded=tuple(data.count_labels().excluded)),
        )

    @property
    def _unused_names(self) -> tuple[str, ...]:
        """The options of the other kind of card."""
        return _WOE_ONLY if self.joint_options.joint else _JOINT_ONLY


def _add_file_conventions(card: Card, data: TrainingData) -> Card:
    """Return `card` with every layout reading text as the training file was read."""
    features = [
        replace(term, binning=add_file_conventions(term.binning, data.source))
        for term in card.features
    ]
    interactions = []
    for term in card.interactions:
        layout = term.binning.layout
        first, second = (
            add_file_conventions(axis, data.source) for axis in (layout.first, layout.second)
        )
        binning = replace(term.binning, layout=replace(layout, first=first, second=second))
        interactions.append(replace(term, binning=binning))
    return replace(card, features=tuple(features), interactions=tuple(interactions))


def read_card_training(opened: OpenedTable, bins_path: Path | None) -> TrainingData:
    """Read the features. With `bins_path`, reuse its bins, and by default its features."""
    from binwright.cli.new_rows import read_fitted_columns

    if bins_path is None:
        return read_training(opened)
    table, saved_binnings = select_saved_bins(opened.table, bins_path)
    data = read_training(replace(opened, table=table), saved_binnings)
    binnings = {
        column_name: binning
        for name, binning in saved_binnings.items()
        if (column_name := data.source.resolve_name(name)) in data.features
    }
    overrides = add_saved_bins(data.overrides, binnings, bins_path)
    features = data.features | read_fitted_columns(data.source, binnings)
    return replace(data, features=features, overrides=overrides)


def select_saved_bins(
    table: TrainingOptions, bins_path: Path
) -> tuple[TrainingOptions, dict[str, Binning]]:
    """Return the options that read the features saved in `bins_path`, and their binnings."""
    from binwright.results.table import BinnedTable

    saved_binnings = load_json_file(bins_path, BinnedTable.from_json).binnings
    excluded_keys = {normalize_name(name) for name in table.drop or ()}
    feature_names = table.feature or [
        name for name in saved_binnings if normalize_name(name) not in excluded_keys
    ]
    if not feature_names:
        raise BinwrightError("--drop leaves none of the saved features")
    keys = {normalize_name(name) for name in feature_names} - excluded_keys
    saved_binnings = {
        name: binning for name, binning in saved_binnings.items() if normalize_name(name) in keys
    }
    declared = {
        "categorical": list(table.categorical or ()),
        "numerical": list(table.numerical or ()),
    }
    for name, binning in saved_binnings.items():
        declared[binning.layout.kind].append(name)
    table = replace(
        table,
        feature=feature_names,
        categorical=declared["categorical"],
        numerical=declared["numerical"],
    )
    return table, saved_binnings


def add_saved_bins(
    overrides: Mapping[str, dict[str, Any]], binnings: Mapping[str, Binning], bins_path: Path
) -> dict[str, dict[str, Any]]:
    """Return `overrides` with the `bins` option of each column in `binnings`."""
    for name, binning in binnings.items():
        column_overrides = overrides[name]
        new_specials = set(column_overrides.get("special", ())) - set(binning.layout.special)
        if new_specials or column_overrides.keys() - {"kind", "special"}:
            raise ColumnError(name, f"the bins come from {bins_path}; remove the column's options")
    return {**overrides, **{name: {"bins": binning} for name, binning in binnings.items()}}
