"""The `binwright demo` command."""

import shlex
from pathlib import Path
from typing import Annotated

from binwright.cli.labels import print_row_counts
from binwright.cli.options import make_option, make_output_option
from binwright.cli.summaries import print_binning, print_features
from binwright.console.output import print_line


def demo(
    rows: Annotated[int, make_option(None, "N", "Number of loans.", min=100)] = 10_000,
    seed: Annotated[int, make_option(None, "N", "The same seed gives the same loans.", min=0)] = 0,
    out: Annotated[Path | None, make_output_option("Save the loans here", table=True)] = None,
) -> None:
    """Generate a loan table and bin it."""
    from binwright.datasets import NO_BUREAU_RECORD, demo_loans
    from binwright.files.writing.tables import write_table
    from binwright.fitting.table import fit_table

    table = demo_loans(rows, seed)
    features, y = table.drop(columns=["application_date", "outcome"]), table["outcome"] == "Default"
    overrides = {"bureau_score": {"special": [NO_BUREAU_RECORD]}}
    fitted = fit_table(features, y, overrides=overrides)
    if out:
        write_table(table, out)

    print_row_counts(len(y), int(y.sum()))
    print_features(fitted.summary())
    for name in "bureau_score", "age", "purpose":
        print_binning(fitted.binnings[name])
    print_line()
    print_line("To fit and save these bins from a file:")
    if not out:
        print_line(f"  binwright demo --rows {rows} --seed {seed} --out loans.csv")
    quoted_path = shlex.quote(str(out or "loans.csv"))
    print_line(f"  binwright fit {quoted_path} --target outcome --event Default \\")
    print_line(
        f"    --special bureau_score={NO_BUREAU_RECORD} --drop application_date --out bins.json"
    )
