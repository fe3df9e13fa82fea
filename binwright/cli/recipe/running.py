"""`bw.run_recipe`: a whole build from one TOML file."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from binwright.base.config_file import read_config_file
from binwright.cli.labels import LabelCounts
from binwright.cli.recipe.fitting import fit_recipe
from binwright.cli.recipe.outputs import resolve_output_paths, write_outputs
from binwright.cli.recipe.schema import Recipe
from binwright.scoring.card import Card

if TYPE_CHECKING:
    from binwright.estimators.base_scorecard import BaseScorecard


@dataclass(frozen=True, eq=False)
class RecipeResult:
    """The result of `run_recipe`.

    Attributes
    ----------
    card : Card
        The finished model, with its `provenance` and any `grades`.
    cutoff : float or None
        The lowest approved score, if the recipe has a `[cutoff]` table.
    summary : DataFrame
        For the development and any validation rows, the event rate, AUC, Gini and KS, and the
        approval rate and the event rate of the approved at `cutoff`.
    label_counts : LabelCounts
        The row count of each label in the table, as `events`, `non_events` and `excluded`.
    output_paths : dict of str to Path
        The file that was written for each key of `[outputs]`.
    """

    card: Card
    cutoff: float | None
    summary: pd.DataFrame
    label_counts: LabelCounts
    output_paths: dict[str, Path]

    @cached_property
    def scorecard(self) -> BaseScorecard:
        """`card` as a fitted `Scorecard` or `JointScorecard`."""
        from binwright.estimators.joint_scorecard import JointScorecard
        from binwright.estimators.scorecard import Scorecard

        return (JointScorecard if self.card.is_joint else Scorecard).from_card(self.card)


def run_recipe(path: str | os.PathLike[str]) -> RecipeResult:
    """Build a scorecard from a recipe and write its outputs, as `binwright build` does.

    Parameters
    ----------
    path : str or Path
        The TOML file. The paths in it are relative to its directory.

    Returns
    -------
    RecipeResult

    Examples
    --------
    >>> import tempfile, pathlib, binwright as bw
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "recipe.toml")
    ...     loans = bw.demo_loans(2000)[["bureau_score", "outcome"]]
    ...     loans.to_csv(path.with_name("a.csv"), index=False)
    ...     _ = path.write_text('data = {path = "a.csv", target = "outcome", event = "Default"}')
    ...     bw.run_recipe(path).summary["rows"].tolist()
    [2000]
    """
    recipe_path = Path(path)
    recipe = read_config_file(recipe_path, Recipe)
    output_paths = resolve_output_paths(recipe, recipe_path)
    fitted = fit_recipe(recipe, recipe_path.read_text(encoding="utf-8-sig"), recipe_path.parent)
    summary = fitted.summarize_samples()
    write_outputs(fitted, output_paths)
    return RecipeResult(fitted.card, fitted.cutoff, summary, fitted.label_counts, output_paths)
