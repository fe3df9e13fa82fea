"""The feature and panel figures. Matplotlib is imported on first use."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from binwright.files.writing.figures import write_figure
from binwright.stability.panel import PanelResult
from binwright.stability.results import StabilityResult, check_result_type, get_learning_curves

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_BAR_COUNT = 100


def plot_results(result: StabilityResult, save_path: Path | str | None = None) -> Figure:
    """Plot one feature's learning curves, test statistics, WoE profiles and percentiles.

    Parameters
    ----------
    result : StabilityResult
        A result of `BootstrapStability.fit`.
    save_path : path-like, optional
        The image file to write. Without it, the figure is registered with pyplot.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright.stability import BootstrapStability
    >>> len(plot_results(BootstrapStability().fit({"x": range(200)}, "x")).axes)
    4
    """
    from binwright.stability.output.feature_plot import draw_feature

    get_learning_curves(result)
    figure = _create_figure(12, 8.5, save_path)
    draw_feature(figure, result)
    return _save_figure(figure, save_path)


def plot_panel(panel: PanelResult[Any], save_path: Path | str | None = None) -> Figure:
    """Plot the scores of at most the 100 least stable features as bars, censored ones in red.

    Parameters
    ----------
    panel : PanelResult
        A result of `fit_panel`.
    save_path : path-like, optional
        The image file to write. Without it, the figure is registered with pyplot.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from binwright.stability import PermutationBaseline
    >>> len(plot_panel(PermutationBaseline().fit_panel({"x": range(200)})).axes)
    2
    """
    from binwright.stability.output.panel_plot import draw_panel

    check_result_type(panel, PanelResult, "fit_panel")
    bar_count = min(len(panel.results), _MAX_BAR_COUNT)
    figure = _create_figure(11, 2.2 + 0.26 * bar_count, save_path)
    draw_panel(figure, panel, bar_count)
    return _save_figure(figure, save_path)


def _create_figure(width: float, height: float, path: Path | str | None) -> Figure:
    """Create a figure; one that is saved to `path` bypasses pyplot, which would keep it open."""
    from matplotlib.figure import Figure

    if path is not None:
        return Figure((width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def _save_figure(figure: Figure, path: Path | str | None) -> Figure:
    if path is not None:
        write_figure(figure, path)
    return figure
