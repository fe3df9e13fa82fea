"""Reproducible studies of binning methods: instances, runs, statistics, figures and tables."""

from binwright.benchmark.analysis import (
    compute_paired_tests,
    compute_performance_profile,
    summarize_recovery,
    summarize_results,
)
from binwright.benchmark.instances import Instance, generate_instances, make_instances
from binwright.benchmark.latex import format_latex_table
from binwright.benchmark.plots import (
    plot_gap_against_time,
    plot_paired_tests,
    plot_performance_profile,
    plot_recovery,
)
from binwright.benchmark.report import write_report
from binwright.benchmark.study import run_study
from binwright.benchmark.truth import GroundTruth

__all__ = [
    "GroundTruth",
    "Instance",
    "compute_paired_tests",
    "compute_performance_profile",
    "format_latex_table",
    "generate_instances",
    "make_instances",
    "plot_gap_against_time",
    "plot_paired_tests",
    "plot_performance_profile",
    "plot_recovery",
    "run_study",
    "summarize_recovery",
    "summarize_results",
    "write_report",
]
