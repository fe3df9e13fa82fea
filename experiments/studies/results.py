"""On disk, a study is a tidy CSV file and a JSON record of how it was made."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from binwright.files.writing.atomic import write_text
from experiments.studies import STUDIES


def save_results(
    output_directory: Path, name: str, frame: pd.DataFrame, record: dict[str, Any]
) -> None:
    directory = output_directory / "results"
    directory.mkdir(exist_ok=True)
    text = frame.to_csv(index=False, float_format="%.7g", lineterminator="\n")
    write_text(text, directory / f"{name}.csv")
    write_text(json.dumps(record, indent=2) + "\n", directory / f"{name}.json")


def load_results(output_directory: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(
        output_directory / "results" / f"{name}.csv", keep_default_na=False, na_values=[""]
    )


def load_records(output_directory: Path) -> dict[str, dict[str, Any]]:
    """Return the provenance record of each finished study."""
    files = {name: output_directory / "results" / f"{name}.json" for name in STUDIES}
    return {name: json.loads(file.read_bytes()) for name, file in files.items() if file.exists()}
