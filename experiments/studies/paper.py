"""Write the figures, and the paper around its generated tables."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from binwright import BinwrightError
from binwright.files.writing.atomic import write_atomically, write_text
from experiments.studies import STUDIES, results
from experiments.studies.reports.markdown import MarkdownTable
from experiments.studies.reports.plots import STYLE

# The paper's prose is about this run. Any other gets the same tables and figures, without it.
SETTING = "public-full-seed0"


def write_paper(output_directory: Path) -> Path:
    name, text = render_page(output_directory)
    (output_directory / "figures").mkdir(exist_ok=True)
    for study in results.load_records(output_directory):
        with (
            matplotlib.rc_context(STYLE),
            write_atomically(output_directory / "figures" / f"{study}.png") as temporary_path,
        ):
            canvas = Figure(layout="constrained")
            _import_report_module(study).figure(
                results.load_results(output_directory, study), canvas
            )
            canvas.savefig(temporary_path, dpi=100, metadata={"Software": None})
    write_text(text, output_directory / name)
    return output_directory / name


def render_page(output_directory: Path) -> tuple[str, str]:
    """Return the file name and the text of the page for the results in `output_directory`."""
    if not (records := results.load_records(output_directory)):
        raise BinwrightError(f"there are no results in {output_directory}")
    is_paper = [record["setting"] for record in records.values()] == [SETTING] * len(STUDIES)
    name = "binwright.md" if is_paper else "summary.md"
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    tables = {
        study: _import_report_module(study).report(results.load_results(output_directory, study))
        for study in records
    }
    return name, templates.get_template(f"{name}.jinja").render(
        tables,
        studies=tables,
        design={study: import_module(f"experiments.studies.{study}") for study in records},
        records=records,
        runs=_build_run_table(records),
        versions=_format_versions(records),
    )


def _import_report_module(study: str) -> ModuleType:
    return import_module(f"experiments.studies.reports.{study}")


def _build_run_table(records: dict[str, dict[str, Any]]) -> MarkdownTable:
    fields = "setting", "system", "processor", "cores", "load", "seconds"
    rows = {
        name: {key.capitalize(): record[key] for key in fields} for name, record in records.items()
    }
    caption = "How each study was run. A load much above 1 means that the machine was shared."
    return MarkdownTable(caption, "Study", rows)


def _format_versions(records: dict[str, dict[str, Any]]) -> str:
    pairs = (pair for record in records.values() for pair in record["versions"].items())
    return ", ".join(f"{name} {version}" for name, version in dict.fromkeys(pairs))
