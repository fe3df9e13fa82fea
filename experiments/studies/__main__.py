"""Run the studies, and write their results, tables and figures. A stopped run resumes."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from binwright import BinwrightError
from experiments.studies import STUDIES, paper, runner
from experiments.studies.setting import ROOT, Setting


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m experiments.studies", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, help="the directory of public tables; else built-in tables are used")
    add("--out", type=Path, help="papers/ for a full run on --data, else under build/experiments/")
    add("--only", nargs="+", choices=STUDIES, default=STUDIES, help="run these, keep the others")
    add("--quick", action="store_true", help="tiny sizes, to check that everything runs")
    add("--seed", type=int, default=0)
    add("--module", action="append", default=[], help="import this first, to register a method")
    add("--report", action="store_true", help="run nothing: redo tables and figures from results")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parsed_arguments = build_parser().parse_args(arguments)
    try:
        for module in parsed_arguments.module:
            import_module(module)
        setting = Setting(parsed_arguments.data, parsed_arguments.quick, parsed_arguments.seed)
        is_paper = parsed_arguments.report or (
            setting.label == paper.SETTING and not parsed_arguments.module
        )
        output_directory = parsed_arguments.out or ROOT / (
            "papers" if is_paper else f"build/experiments/{setting.label}"
        )
        if not parsed_arguments.report:
            runner.run_studies(parsed_arguments.only, setting, output_directory)
        print(f"Wrote {paper.write_paper(output_directory)}")
    except (BinwrightError, ModuleNotFoundError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to resume.")


if __name__ == "__main__":
    main()
