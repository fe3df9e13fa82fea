"""The steps of a recipe from its table to the finished card and its cut-off."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from binwright.base.arrays import Bools
from binwright.base.errors import BinwrightError, format_values
from binwright.cli.card_fit import read_card_training
from binwright.cli.labels import LabelCounts, exclude_rows, select_present_labels
from binwright.cli.loading import OpenedTable, open_training_table
from binwright.cli.monitored_rows import read_monitoring_arguments
from binwright.cli.options import LabelOptions, TrainingOptions
from binwright.cli.recipe.schema import Recipe
from binwright.cli.recipe.splitting import split_table
from binwright.cli.role_columns import read_event_column
from binwright.cli.sample_record import add_provenance, record_file
from binwright.decisions.calibration import calibrate_card
from binwright.decisions.gains import compute_gains, find_cutoff
from binwright.decisions.grade_search import GradeOptions, fit_grades
from binwright.decisions.grading import attach_grades, map_master_scale
from binwright.decisions.sample import ScoredSample
from binwright.decisions.score_range import scale_card
from binwright.inputs.labels import casefold_label
from binwright.scoring.card import Card
from binwright.scoring.labels import TargetLabels, read_target_labels
from binwright.scoring.metrics import compute_count_performance


@dataclass(frozen=True)
class RecipeSample:
    """The development or validation rows, and the arguments of `monitor` that hold them parsed."""

    opened: OpenedTable
    arguments: dict[str, Any]

    def score_rows(self, card: Card) -> ScoredSample:
        arguments = {name: value for name, value in self.arguments.items() if name != "period"}
        return ScoredSample.from_columns(card, **arguments)


@dataclass(frozen=True)
class FittedRecipe:
    """A finished card. `samples` has the key "development" and, with a split, "validation"."""

    recipe: Recipe
    card: Card
    samples: dict[str, RecipeSample]
    label_counts: LabelCounts

    @cached_property
    def scored_samples(self) -> dict[str, ScoredSample]:
        return {name: sample.score_rows(self.card) for name, sample in self.samples.items()}

    @cached_property
    def cutoff(self) -> float | None:
        if (section := self.recipe.cutoff) is None:
            return None
        if section.score is not None:
            return section.score
        criterion = section.model_dump(exclude={"score", "sample"})
        return find_cutoff(self.scored_samples[section.sample], **criterion)

    def compute_gains(self, sample_name: str, cutoffs: Any) -> pd.DataFrame:
        section = self.recipe.cutoff
        payoff = (section.gain, section.loss) if section else (None, None)
        return compute_gains(self.scored_samples[sample_name], cutoffs, *payoff)

    def summarize_samples(self) -> pd.DataFrame:
        """Return a row for each sample, with its metrics and what the cut-off approves."""
        rows = []
        for name, sample in self.scored_samples.items():
            performance = compute_count_performance(sample.counts.cells()[1])
            row = {
                "sample": name,
                "rows": len(sample.scores),
                "event_rate": sample.target.totals.rate,
            }
            row |= performance.to_dict()
            if self.cutoff is not None:
                gains = self.compute_gains(name, [self.cutoff]).iloc[0]
                row |= {
                    "approval_rate": gains["approval_rate"],
                    "approved_event_rate": gains["event_rate"],
                }
                row |= {"profit": gains["profit"]} if "profit" in gains else {}
            rows.append(row)
        return pd.DataFrame(rows)


def fit_recipe(recipe: Recipe, recipe_text: str, directory: Path) -> FittedRecipe:
    """Read and split the table, and then fit, calibrate, scale and grade the card."""
    fit_options, split = recipe.build_fit_options(), recipe.split
    table = recipe.data.build_table_options(directory)
    validation_path = directory / split.path if split and split.path else None
    whole = replace(_open_rows(recipe, table), column_options=recipe.columns)
    _check_digest(table.path, recipe.data.sha256)
    validation = validation_path and _open_rows(recipe, replace(table, path=validation_path))
    labels = _read_labels([whole, validation] if validation else [whole], table.labels)
    development = whole
    if split and validation is None:
        development, validation = split_table(whole, _read_events(whole), split)

    bins_path = directory / recipe.bins.path if recipe.bins.path else None
    constraints = [
        replace(section.build_constraint(), feature=whole.source.resolve_name(section.feature))
        for section in recipe.point_constraints
    ]
    card = fit_options.fit_card(read_card_training(development, bins_path), constraints)
    card = replace(card, labels=labels)  # a label may occur in the validation rows only
    samples = {
        name: RecipeSample(opened, read_monitoring_arguments(opened, card, recipe.data.weight_kind))
        for name, opened in {"development": development, "validation": validation}.items()
        if opened
    }
    card = _finish_card(card, recipe, samples["development"])
    card = add_provenance(card, development, [bins_path, validation_path], recipe_text)
    return FittedRecipe(recipe, card, samples, whole.count_labels())


def _finish_card(card: Card, recipe: Recipe, sample: RecipeSample) -> Card:
    if recipe.calibration:
        card = calibrate_card(card, sample.score_rows(card), recipe.calibration.event_rate)
    if score_range := recipe.card.score_range:
        rows = {name: sample.arguments[name] for name in ("X", "y", "weights", "event")}
        card = scale_card(card, score_range[0], score_range[1], **rows)
    if (section := recipe.grades) is None:
        return card
    scored = sample.score_rows(card)
    if section.master_scale is None:
        return attach_grades(card, fit_grades(card, scored, section.build_options(GradeOptions)))
    return attach_grades(card, map_master_scale(card, scored, section.build_master_scale()))


def _check_digest(path: Path, expected: str | None) -> None:
    if expected is not None and (actual := record_file(path).sha256) != expected.strip().lower():
        raise BinwrightError(
            f"data.sha256 is {expected!r}, but {path} has the digest {actual!r}; restore the "
            "file, or update the recipe"
        )


def _open_rows(recipe: Recipe, table: TrainingOptions) -> OpenedTable:
    """Open a file without its excluded rows. Either of two files may lack a listed label."""
    periods = recipe.data.build_period_options()
    if not (recipe.split and recipe.split.path):
        return open_training_table(table, periods)
    source = open_training_table(replace(table, labels=LabelOptions()), periods).source
    labels = select_present_labels(source, table.target, table.labels)
    source, excluded_counts = exclude_rows(source, table.target, labels)
    return OpenedTable(source, replace(table, labels=labels), periods, excluded_counts)


def _read_events(opened: OpenedTable) -> Bools:
    return np.asarray(read_event_column(opened.source, opened.table.target, opened.table.labels))


def _read_labels(files: Sequence[OpenedTable], listed: LabelOptions) -> TargetLabels:
    """Return the labels of all `files`. Of three or more, each must be `listed`."""
    target = files[0].table.target
    parts = [
        read_target_labels(opened.source.read_column(target), _read_events(opened))
        for opened in files
    ]
    non_events = tuple(dict.fromkeys(label for part in parts for label in part.non_events))
    events = tuple(dict.fromkeys(label for part in parts for label in part.events))
    label_by_key = {casefold_label(label): label for label in (*non_events, *events)}
    listed_keys = set(map(casefold_label, [*(listed.event or ()), *(listed.non_event or ())]))
    unlisted_labels = [label for key, label in label_by_key.items() if key not in listed_keys]
    if len(label_by_key) > 2 and unlisted_labels:
        raise BinwrightError(
            f"target {target!r} also holds {format_values(unlisted_labels, 20)}; list each label "
            "under event, non_event or exclude in [data]"
        )
    excluded = dict.fromkeys(label for opened in files for label in opened.count_labels().excluded)
    return TargetLabels(non_events, events, tuple(excluded))
