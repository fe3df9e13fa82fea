"""All tables and figures of a study, as files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from binwright.benchmark import analysis, plots
from binwright.benchmark.latex import format_latex_table
from binwright.files.writing.atomic import write_text
from binwright.files.writing.figures import write_figure
from binwright.files.writing.tables import write_table

# The measure of each performance profile, and the ratios in its LaTeX table.
_PROFILES = {
    "merit_profile": ("merit", (1, 1.01, 1.1, 2)),
    "time_profile": ("seconds", (1, 2, 10, 100)),
}


def write_report(
    results: pd.DataFrame, output_directory: str | Path, baseline: str | None = None
) -> list[Path]:
    """Write each analysis as a CSV file, a LaTeX table and a PNG figure.

    The files are named `summary`, `merit_profile`, `time_profile`, `paired_tests` and `recovery`.
    The last two need several methods and generated instances; otherwise any earlier files of
    those names are deleted.

    Parameters
    ----------
    results : pandas.DataFrame
        From `run_study`.
    output_directory : path
        It is created if necessary.
    baseline : str, optional
        The method with which the paired tests compare the others. The default is the first.

    Returns
    -------
    list of pathlib.Path
        The files written.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from binwright import benchmark
    >>> results = benchmark.run_study(benchmark.generate_instances(2), ["dplc"], time_limit=None)
    >>> with TemporaryDirectory() as directory:
    ...     [path.name for path in write_report(results, directory)][:3]
    ['summary.csv', 'summary.tex', 'summary.png']
    """
    from matplotlib.figure import Figure

    baseline = results["method"].iloc[0] if baseline is None else baseline
    tests = analysis.compute_paired_tests(results, baseline=baseline)
    has_recovery = analysis.has_recovery_measures(results)
    recovery = analysis.summarize_recovery(results) if has_recovery else pd.DataFrame()
    sections: dict[str, tuple[pd.DataFrame, Callable[..., object]]] = {
        "summary": (analysis.summarize_results(results), plots.plot_gap_against_time),
        "paired_tests": (tests, partial(plots.plot_paired_tests, baseline=baseline)),
        "recovery": (recovery, plots.plot_recovery),
    }
    for name, (measure, _) in _PROFILES.items():
        profile = analysis.compute_performance_profile(results, measure)
        sections[name] = profile, partial(plots.plot_performance_profile, measure=measure)
    Path(output_directory).mkdir(parents=True, exist_ok=True)
    written_paths = []
    for name, (frame, draw_figure) in sections.items():
        paths = [Path(output_directory, f"{name}.{suffix}") for suffix in ("csv", "tex", "png")]
        if frame.empty:
            for path in paths:
                path.unlink(missing_ok=True)
            continue
        csv_path, latex_path, figure_path = paths
        write_table(frame, csv_path)
        latex_frame = _tabulate_profile(frame, _PROFILES[name][1]) if name in _PROFILES else frame
        write_text(format_latex_table(latex_frame), latex_path)
        figure = Figure(plots.FIGURE_SIZE, layout="constrained")
        draw_figure(results, ax=figure.add_subplot())
        write_figure(figure, figure_path, dpi=150)
        written_paths += paths
    return written_paths


def _tabulate_profile(profile: pd.DataFrame, ratios: tuple[float, ...]) -> pd.DataFrame:
    """Return each method's share of the problems within each of `ratios`, and at any ratio."""
    subsets = {f"within {ratio}x": profile[profile["ratio"] <= ratio] for ratio in ratios}
    shares = {
        name: subset.groupby("method", sort=False)["share"].max()
        for name, subset in (subsets | {"solved": profile}).items()
    }
    return pd.DataFrame(shares).reset_index()
