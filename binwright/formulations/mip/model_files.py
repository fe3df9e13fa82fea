"""LP and MPS files of a Pyomo model."""

from os import PathLike
from pathlib import Path
from typing import Any

from binwright.base.errors import BinwrightError
from binwright.files.writing.atomic import write_atomically
from binwright.formulations.mip.highs import MODEL_BUILD_LOCK


def write_model_file(model: Any, path: str | PathLike[str]) -> None:
    """Write `model` in the format that the suffix of `path` names."""
    from pyomo.opt import WriterFactory

    file_format = Path(path).suffix.lower().removeprefix(".")
    if file_format not in {"lp", "mps"}:
        raise BinwrightError(f"expected `path` to end in .lp or .mps, got {Path(path).name!r}")
    # `model.write` logs a false warning that the suffix does not match the format.
    with MODEL_BUILD_LOCK, write_atomically(Path(path)) as temporary_path:
        writer = WriterFactory(file_format)
        writer(model, str(temporary_path), lambda _: True, {"symbolic_solver_labels": True})
