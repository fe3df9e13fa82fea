"""Stability on scikit-learn's breast cancer table: `python -m binwright.stability.demo`."""

from pathlib import Path
from typing import Annotated

import typer

from binwright import stability
from binwright.console.output import print_line


def run_demo(
    output_directory: Annotated[
        Path,
        typer.Option(
            "--out",
            file_okay=False,
            metavar="DIRECTORY",
            help="Write the figures and CSV files here.",
        ),
    ] = Path("breast_cancer-stability"),
) -> None:
    """Analyse two features of the Wisconsin diagnostic breast cancer table, then all 30."""
    from sklearn.datasets import load_breast_cancer

    table = load_breast_cancer(as_frame=True).frame
    table["malignant"] = table.pop("target") == 0
    analyser = stability.BootstrapStability()
    output_directory.mkdir(parents=True, exist_ok=True)
    for file_stem, feature, target in (
        ("mean_radius", "mean radius", "malignant"),
        ("symmetry_error", "symmetry error", "malignant"),
        ("mean_radius_no_target", "mean radius", None),
    ):
        result = analyser.fit(table, feature, target)
        stability.print_report(result)
        stability.plot_results(result, output_directory / f"{file_stem}.png")
        stability.to_csv(result, output_directory / f"{file_stem}.csv")
        print_line()
        print_line()
    panel = analyser.fit_panel(table, "malignant")
    stability.print_report(panel)
    stability.plot_panel(panel, output_directory / "panel.png")
    stability.panel_to_csv(panel, output_directory / "panel.csv")
    print_line()
    print_line(f"Wrote the figures and CSV files to {output_directory}")


if __name__ == "__main__":
    typer.run(run_demo)
