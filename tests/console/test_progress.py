import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import binwright as bw
from binwright.cli.app import main
from binwright.console import display
from binwright.console.output import print_line
from binwright.console.progress import show_progress
from binwright.stability import BootstrapStability

SHOW_CURSOR = "\x1b[?25h"


@pytest.fixture
def open_terminal(monkeypatch):
    """Return a function that makes stderr a terminal, and returns the list of opened tasks."""

    def patch_stderr():
        tasks, open_task = [], display.DISPLAY.open_task
        monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(
            display.DISPLAY, "open_task", lambda task: tasks.append(task) or open_task(task)
        )
        return tasks

    return patch_stderr


def test_long_work_is_drawn_and_erased_before_output(open_terminal, capsys, monkeypatch):
    open_terminal()
    drawn, render_tasks = Event(), display._render_tasks
    monkeypatch.setattr(display, "_render_tasks", lambda tasks: drawn.set() or render_tasks(tasks))
    with show_progress("outer"), show_progress("[b]inner\n", 4) as advance:
        advance(steps=3)
        monkeypatch.setattr(display, "DELAY_SECONDS", 0)
        assert drawn.wait(timeout=60)
        monkeypatch.setattr(display, "DELAY_SECONDS", 3600)
        print_line("result")
        output = capsys.readouterr()
    assert output.out == "result\n"
    assert all(text in output.err for text in ("[b]inner\\n", "75%", SHOW_CURSOR))
    assert "outer" not in output.err


def test_short_or_failed_work_leaves_no_output(open_terminal, capsys, monkeypatch):
    open_terminal()
    monkeypatch.setattr(display, "DELAY_SECONDS", 3600)
    with pytest.raises(KeyError), show_progress("work"):
        raise KeyError
    assert (capsys.readouterr().err, display.DISPLAY.tasks) == ("", [])


def test_outer_task_closes_the_task_of_a_suspended_generator(open_terminal, capsys):
    def generate_batches():
        with show_progress("inner"):
            yield

    open_terminal()
    with show_progress("outer"):
        next(batches := generate_batches())
    assert display.DISPLAY.tasks == []
    batches.close()


def test_no_task_opens_in_a_pipe_or_a_worker_thread(open_terminal, capsys):
    def count_open_tasks():
        with show_progress("work"):
            return len(display.DISPLAY.tasks)

    assert count_open_tasks() == 0
    open_terminal()
    assert count_open_tasks() == 1
    with ThreadPoolExecutor(1) as executor:
        assert executor.submit(count_open_tasks).result() == 0


CALLS = {
    "command": (lambda X, y: main(["demo", "--rows", "500"]), {"binwright demo", "Binning"}),
    "encoder": (lambda X, y: bw.WoEEncoder(cv=2).fit_transform(X, y), {"Binning", "Cross-fitting"}),
    "fit": (lambda X, y: bw.fit(X["age"], y), {"Binning"}),
    "scorecard": (lambda X, y: bw.Scorecard().fit(X, y), {"Fitting the scorecard", "Binning"}),
    "screen": (bw.screen, {"Screening", "Binning"}),
    "compare": (
        lambda X, y: bw.compare(X["age"], y, ["dplc"], resamples=2),
        {"Comparing methods", "Cross-validating", "Resampling"},
    ),
    "stability": (
        lambda X, y: BootstrapStability().fit_panel(X.assign(y=y), "y"),
        {"Resampling"},
    ),
    "feature_path": (
        lambda X, y: bw.JointScorecard().compute_feature_path(X, y, cv=2),
        {"Computing the feature path", "Binning", "Cross-validating"},
    ),
    "obwoe": (lambda X, y: bw.obwoe(X.assign(y=y), "y", method="dplc"), {"Binning"}),
    "obwoe_disabled": (
        lambda X, y: bw.obwoe(X.assign(y=y), "y", method="dplc", progress=False),
        set(),
    ),
}


@pytest.mark.parametrize(("call", "expected_descriptions"), CALLS.values(), ids=CALLS)
def test_long_calls_report_every_step(open_terminal, capsys, call, expected_descriptions):
    loans, tasks = bw.demo_loans(1500), open_terminal()
    call(loans[["age", "utilization"]], loans["outcome"] == "Default")
    assert {task.description for task in tasks} == expected_descriptions
    assert all(task.completed == (task.total or 0) for task in tasks)
