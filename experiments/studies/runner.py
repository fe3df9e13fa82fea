"""Run the studies with `binwright.benchmark`, and save their results."""

import shutil
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from binwright import BinwrightError
from binwright.benchmark import provenance
from binwright.benchmark.tasks import Tasks, run_tasks
from binwright.fitting.trials import list_methods
from experiments.studies import results
from experiments.studies.setting import Setting

PEER_LIBRARIES = "optbinning", "ortools"
CHECKPOINT_DIRECTORY = ".progress"


def run_studies(names: Sequence[str], setting: Setting, output_directory: Path) -> None:
    for name, record in results.load_records(output_directory).items():
        if record["setting"] != setting.label:
            raise BinwrightError(
                f"{output_directory} holds {name} results of the setting {record['setting']}, "
                f"and this run is {setting.label}; choose another directory with --out"
            )
    modules = {name: import_module(f"experiments.studies.{name}") for name in names}
    source = provenance.hash_source_files(setting.files)
    versions = provenance.get_versions(PEER_LIBRARIES)
    fingerprint = provenance.hash_object((setting.label, source, versions, list_methods()))
    for name, module in modules.items():
        _run_study(name, module.tasks(setting), setting, fingerprint, output_directory)
    # Delete checkpoints last, so that an interruption does not repeat finished studies.
    for name in names:
        shutil.rmtree(output_directory / CHECKPOINT_DIRECTORY / name)


def _run_study(
    name: str, tasks: Tasks, setting: Setting, fingerprint: str, output_directory: Path
) -> None:
    checkpoint_directory = output_directory / CHECKPOINT_DIRECTORY / name / fingerprint
    task_results = run_tasks(tasks, name, checkpoint_directory).values()
    frame = pd.DataFrame([row for result in task_results for row in result.rows])
    seconds = round(sum(result.seconds for result in task_results))
    environment = provenance.describe_environment(PEER_LIBRARIES)
    record = {"setting": setting.label, **environment, "seconds": seconds}
    results.save_results(output_directory, name, frame, record)
    run_count = sum(not result.is_reused for result in task_results)
    print(
        f"{name}: {run_count} of {len(tasks)} tasks ran; {len(frame):,} rows in {seconds} s",
        flush=True,
    )
