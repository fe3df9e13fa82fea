"""The package runs where numba cannot use its disk cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from binwright.base.arrays import compile_kernel

PROJECT_DIRECTORY = Path(__file__).parents[1]
RUN_COMMAND = """
import sys, binwright.cli.app as app

assert app.__file__.startswith(sys.argv.pop(1)), app.__file__
sys.exit(app.main())
"""


def test_score_runs_from_a_wheel_without_a_writable_cache_directory(tmp_path, card, loans):
    build_command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build_command, cwd=PROJECT_DIRECTORY, check=True, capture_output=True)
    [wheel_path] = tmp_path.glob("*.whl")
    shutil.unpack_archive(wheel_path, install_directory := tmp_path / "site", "zip")
    # Root ignores permissions, so a file occupies the path of each cache directory instead.
    for package_file in install_directory.rglob("__init__.py"):
        package_file.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    (tmp_path / "card.json").write_text(card.to_json())
    loans[0].to_csv(tmp_path / "loans.csv", index=False)

    arguments = ["score", "card.json", "loans.csv", "--out", "scores.csv"]
    result = subprocess.run(
        [sys.executable, "-c", RUN_COMMAND, install_directory, *arguments],
        cwd=tmp_path,
        env={"HOME": str(home), "PYTHONPATH": str(install_directory), "PATH": os.defpath},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(pd.read_csv(tmp_path / "scores.csv")["score"], card.points(loans[0]))
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.fixture
def compile_increment(tmp_path, monkeypatch):
    """Return a function that compiles `x + step` anew, with its cache under `tmp_path`."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def compile_source(step):
        path, source = tmp_path / "kernel.py", f"def increment(x): return x + {step}"
        if not path.exists() or path.read_text() != source:
            path.write_text(source)
        exec(compile(source, path, "exec"), namespace := {"__name__": "builtins"})
        return compile_kernel(namespace["increment"])

    return compile_source


def test_a_kernel_is_loaded_from_a_writable_cache(compile_increment):
    assert compile_increment(1)(1) == (kernel := compile_increment(1))(1) == 2
    assert kernel.get_dispatcher().stats.cache_hits.total() == 1


def test_a_failed_cache_write_raises_no_error_and_leaves_no_stale_code(compile_increment):
    def raise_disk_full(*arguments):
        raise OSError("No space left on device")

    assert compile_increment(1)(1) == 2
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("numba.core.caching.IndexDataCacheFile._save_data", raise_disk_full)
        assert compile_increment(10)(1) == 11
    assert compile_increment(10)(1) == 11


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_truncated_cache_file_is_ignored(compile_increment, tmp_path, pattern):
    compile_increment(1)(1)
    [path] = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:10])
    assert compile_increment(1)(1) == 2
