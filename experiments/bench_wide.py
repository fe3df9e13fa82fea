"""Time each interface on small and large inputs, and print a Markdown table."""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial

from experiments.speed_cases import columns, files, tables
from experiments.speed_cases.case import Case, TimedCall
from experiments.timing import measure_seconds

type Size = tuple[int, ...]  # the row count, and for some sections the column count

SMALL_ROW_COUNT = 1_000
_MIN_SINGLE_RUN_SECONDS = 0.5
_COLUMN_SIZES = [(SMALL_ROW_COUNT,), (200_000,)]
# The small size comes first, so that it loads the compiled kernels for the others.
SECTIONS: dict[str, tuple[Callable[..., Iterator[Case]], list[Size]]] = {
    "columns": (columns.generate_column_cases, _COLUMN_SIZES),
    "methods": (columns.generate_method_cases, _COLUMN_SIZES),
    "options": (columns.generate_option_cases, _COLUMN_SIZES),
    "targets": (columns.generate_target_cases, _COLUMN_SIZES),
    "tables": (tables.generate_table_cases, [(SMALL_ROW_COUNT, 20), (200_000, 10), (5_000, 100)]),
    "width": (tables.generate_width_cases, [(SMALL_ROW_COUNT, 100), (5_000, 2_000)]),
    "cards": (tables.generate_card_cases, _COLUMN_SIZES),
    "analyses": (tables.generate_analysis_cases, _COLUMN_SIZES),
    "parquet": (files.generate_parquet_cases, [(SMALL_ROW_COUNT,), (4_000_000,)]),
    "commands": (files.generate_command_cases, _COLUMN_SIZES),
    "other-commands": (files.generate_other_command_cases, [(SMALL_ROW_COUNT,)]),
}
HEADINGS = "Case", "Size", "Time", "Reference", "Its time", "Speedup", "Target", "Floor"


def measure_call(call: TimedCall, is_large: bool) -> float:
    """Return the minimum time of `call`. A slow call on a large input runs only once."""
    if is_large:
        start = time.perf_counter()
        call()
        if (seconds := time.perf_counter() - start) >= _MIN_SINGLE_RUN_SECONDS:
            return seconds
    return measure_seconds(call, min_seconds=0.1, min_runs=1)


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def format_row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def run_section(name: str, size: Size, label_filter: str) -> Iterator[str]:
    """Yield the table row of each case. Cases that share a call share its measurement."""
    measure = cache(partial(measure_call, is_large=size[0] > SMALL_ROW_COUNT))
    for case in SECTIONS[name][0](*size):
        if label_filter not in case.label:
            continue
        seconds, reference_seconds = measure(case.call), measure(case.reference_call)
        speedup, target, floor = reference_seconds / seconds, "", ""
        if case.target is not None:
            target = f"{case.target:.2g}, {'met' if speedup >= case.target else '**missed**'}"
        if case.floor:
            floor = f"{case.floor[0]}: {format_seconds(measure(case.floor[1]))}"
        yield format_row(
            case.label,
            " by ".join(f"{count:,}" for count in size),
            format_seconds(seconds),
            case.reference,
            format_seconds(reference_seconds),
            f"{speedup:.1f}" if speedup >= 1 else f"{speedup:.2g}",
            target,
            floor,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, help="run only these sections")
    parser.add_argument("--match", default="", help="time only the cases that contain this text")
    parser.add_argument("--small", action="store_true", help="skip the large inputs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(format_row(*HEADINGS), "|---" * len(HEADINGS) + "|", sep="\n")
    for name in arguments.only or SECTIONS:
        for size in SECTIONS[name][1][: 1 if arguments.small else None]:
            for row in run_section(name, size, arguments.match):
                print(row, flush=True)


if __name__ == "__main__":
    main()
