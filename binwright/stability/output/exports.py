"""Write results to CSV files atomically."""

from pathlib import Path
from typing import Any

import pandas as pd

from binwright.console.output import escape_control_characters
from binwright.files.writing.atomic import write_text
from binwright.files.writing.tables import write_table
from binwright.stability.panel import PanelResult
from binwright.stability.results import StabilityResult, check_result_type, get_learning_curves

# Escape separators: a spreadsheet would start a new cell there, and evaluate it as a formula.
_SEPARATOR_ESCAPES = {ord(character): f"\\x{ord(character):x}" for character in ',;"'}
_CURVE_FIELDS = "k", "alpha", "floor", "r2", "anomalous"
_RESULT_FIELDS = (
    "band",
    "significant",
    "p_value",
    "complexity_score",
    "volume_score",
    "censoring_flag",
)


def to_csv(result: StabilityResult, path: Path | str) -> None:
    """Write the learning curves of one feature to a CSV file.

    `# name: value` lines precede one row per pool; read the file with `comment="#"`.

    Parameters
    ----------
    result : StabilityResult
        A result of `BootstrapStability.fit`.
    path : path-like
        The output file.

    Examples
    --------
    >>> from binwright.stability import BootstrapStability
    >>> to_csv(BootstrapStability().fit({"x": range(200)}, "x"), "x.csv")  # doctest: +SKIP
    """
    curves = get_learning_curves(result)
    metadata = vars(result.meta) | {"periods": len(result.meta.periods)}
    metadata |= {name: getattr(result, name) for name in _RESULT_FIELDS}
    first_curve = next(iter(curves.values()))
    columns = {"pool_size": first_curve.pool_sizes, "effective_size": first_curve.effective_sizes}
    for metric, curve in curves.items():
        metadata |= {f"{metric}_{name}": getattr(curve, name) for name in _CURVE_FIELDS}
        columns |= {f"{metric}_mean": curve.means, f"{metric}_std": curve.stds}
    lines = [
        f"# {name}: {escape_control_characters(value).translate(_SEPARATOR_ESCAPES)}\n"
        for name, value in metadata.items()
    ]
    write_text(
        "".join(lines) + pd.DataFrame(columns).to_csv(index=False, lineterminator="\n"), path
    )


def panel_to_csv(panel: PanelResult[Any], path: Path | str) -> None:
    """Write `panel.summary` to a CSV file.

    Parameters
    ----------
    panel : PanelResult
        A result of `fit_panel`.
    path : path-like
        The output file.

    Examples
    --------
    >>> from binwright.stability import PermutationBaseline
    >>> panel = PermutationBaseline().fit_panel({"x": range(200)})
    >>> panel_to_csv(panel, "panel.csv")  # doctest: +SKIP
    """
    check_result_type(panel, PanelResult, "fit_panel")
    write_table(panel.summary, path)
