import io
from itertools import pairwise

import matplotlib
import pytest
from matplotlib import pyplot

import binwright as bw
from tests.cases import CASES
from tests.samples import THREE_GROUP_WOE, assert_close, make_three_groups


@pytest.fixture(autouse=True)
def use_headless_backend():
    matplotlib.use("agg")
    yield
    pyplot.close("all")


def test_bars_are_the_counts_and_the_line_is_the_metric():
    binning = bw.fit(*make_three_groups())
    bars, line = binning.plot().axes
    assert [bar.get_height() for bar in bars.patches] == [36, 28, 16, 4, 12, 24]
    assert [label.get_text() for label in bars.get_xticklabels()] == binning.table["bin"].tolist()[
        :3
    ]
    assert_close(line.lines[0].get_ydata(), [0.1, 0.3, 0.6])
    assert_close(binning.plot("woe").axes[1].lines[0].get_ydata(), THREE_GROUP_WOE)


def test_special_and_missing_bins_are_not_connected():
    regular, reserved, _ = CASES["special and missing"].fit().plot().axes[1].lines
    assert len(regular.get_ydata()) == 3
    assert_close(reserved.get_ydata(), [0.75, 0.25])


def test_plot_draws_on_given_axes():
    figure, (left, right) = pyplot.subplots(1, 2)
    assert bw.fit(*make_three_groups()).plot(ax=right) is figure
    assert right.patches and not left.patches


@pytest.mark.parametrize(
    "name",
    ["no regular rows", "all missing", "empty manual bin", "identifier", "neighbouring floats"],
)
def test_degenerate_binnings_show_all_counts(name):
    binning = CASES[name].fit()
    figure = binning.plot()
    figure.savefig(io.BytesIO(), format="png")
    assert sum(bar.get_height() for bar in figure.axes[0].patches) == binning.totals.count


def test_labels_are_not_parsed_as_mathtext():
    levels = "$1^$2", "$\\bad$", "a\x1bb"
    figure = bw.fit(*make_three_groups(levels), name="$_$").plot()
    figure.savefig(io.BytesIO(), format="png")
    assert [label.get_text() for label in figure.axes[0].get_xticklabels()][:2] == [*levels[:2]]


def test_labels_wrap_or_rotate_without_overlap(loans):
    X, y = loans
    figure = bw.fit(X["income"], y).plot()
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert len(boxes) == 7 and all(left.x1 < right.x0 for left, right in pairwise(boxes))
    long_labels = bw.fit(X["income"], y, cuts=[30_000 + 10_000 * step + 1 / 3 for step in range(5)])
    assert long_labels.plot().axes[0].get_xticklabels()[0].get_rotation() > 0


def test_unknown_metric_is_rejected():
    with pytest.raises(bw.BinwrightError, match="did you mean 'event_rate'"):
        bw.fit(*make_three_groups()).plot("event rate")
