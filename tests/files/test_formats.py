import subprocess
import sys
from pathlib import Path

import pytest

from binwright.files.reading.formats import INPUT_FORMATS, get_input_format


@pytest.mark.parametrize("name", INPUT_FORMATS)
def test_input_format_is_selected_by_suffix_and_has_a_reader(name):
    input_format = INPUT_FORMATS[name]
    assert callable(input_format.load_reader())
    for suffix in input_format.suffixes:
        assert get_input_format(Path(f"loans{suffix.upper()}")) is input_format


def test_file_modules_imported_by_the_library_name_no_command_line_flag():
    script = """
import importlib, pathlib, re, sys
import binwright

root = pathlib.Path(binwright.__file__).parent
for path in root.rglob("*.py"):
    if path.relative_to(root).parts[0] not in {"cli", "files"}:
        for name in re.findall(r"from (binwright.files\\S*) import", path.read_text("utf-8")):
            importlib.import_module(name)
modules = [module for name, module in sys.modules.items() if name.startswith("binwright.files.")]
assert modules
for module in modules:
    assert not re.findall(r"--[a-z]+", pathlib.Path(module.__file__).read_text("utf-8")), module
"""
    subprocess.run([sys.executable, "-c", script], check=True)
