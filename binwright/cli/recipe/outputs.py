"""The output files of a recipe. None is written unless all of them can be."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from binwright.base.errors import BinwrightError
from binwright.cli.recipe.fitting import FittedRecipe
from binwright.cli.recipe.schema import Recipe
from binwright.cli.sample_record import describe_origin
from binwright.files.formats import get_output_format
from binwright.files.writing.atomic import check_output_path, write_atomically, write_text
from binwright.files.writing.tables import write_table
from binwright.scoring.outputs import compute_result_columns

_TABLE_OUTPUTS = {"points", "scores", "gains"}
_GAINS_CUTOFF_COUNT = 100


def resolve_output_paths(recipe: Recipe, recipe_path: Path) -> dict[str, Path]:
    """Return the path of each output, after checking it against the inputs and the others."""
    directory = recipe_path.parent
    input_names = recipe.data.path, recipe.bins.path, recipe.split and recipe.split.path
    input_paths = [recipe_path, *(directory / name for name in input_names if name)]
    paths: dict[str, Path] = {}
    for output, name in recipe.outputs.model_dump(exclude_none=True).items():
        check_output_path(directory / name, [*input_paths, *paths.values()])
        paths[output] = directory / name
        if output in _TABLE_OUTPUTS:
            get_output_format(paths[output])
    return paths


def write_outputs(fitted: FittedRecipe, paths: Mapping[str, Path]) -> None:
    contents = {path: _render_output(fitted, output) for output, path in paths.items()}
    with ExitStack() as stack:
        for path, content in contents.items():
            temporary_path = stack.enter_context(write_atomically(path))
            if isinstance(content, str):
                write_text(content, temporary_path)
            else:
                write_table(content, temporary_path)


def _render_output(fitted: FittedRecipe, output: str) -> str | pd.DataFrame:
    card, recipe = fitted.card, fitted.recipe
    match output:
        case "card":
            return card.to_json() + "\n"
        case "points":
            return card.table
        case "scores":
            return _stack_samples(
                {name: _build_score_table(fitted, name) for name in fitted.samples}
            )
        case "gains":
            return _stack_samples(
                {name: fitted.compute_gains(name, _GAINS_CUTOFF_COUNT) for name in fitted.samples}
            )
        case "report":
            from binwright.reporting.report import render_report

            *_, sample = fitted.samples.values()
            return render_report(
                card,
                **sample.arguments,
                **recipe.report.model_dump(),
                cutoff=fitted.cutoff,
                origin=describe_origin(sample.opened),
            )
        case "sql" if recipe.sql:
            from binwright.reporting.query import generate_card_sql

            return generate_card_sql(card, **recipe.sql.model_dump()) + "\n"
        case "pmml":
            from binwright.reporting.pmml.document import generate_card_pmml

            return generate_card_pmml(card, recipe.pmml.reasons)
    raise BinwrightError(f"outputs.{output} is not a known output")


def _build_score_table(fitted: FittedRecipe, sample_name: str) -> pd.DataFrame:
    """Return the number of each row among the data rows of its file, its outcome and its result."""
    sample = fitted.samples[sample_name]
    bin_indices, row_count = fitted.card.assign_bins(sample.arguments["X"])
    return pd.DataFrame(
        {
            "row": sample.opened.source.row_numbers,
            "event": sample.arguments["y"].astype(np.int64),
            **compute_result_columns(fitted.card, bin_indices, row_count, 0, False),
        }
    )


def _stack_samples(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["sample"]).reset_index("sample").reset_index(drop=True)
