"""Everything that a result depends on: code, data, libraries and hardware."""

import hashlib
import io
import os
import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
_STANDARD_LIBRARY_PREFIX = sysconfig.get_path("stdlib") + os.sep
_SITE_PACKAGES_PATTERN = re.compile(r"[/\\](site|dist)-packages[/\\]")
_LIBRARIES = (
    "binwright",
    "numpy",
    "numba",
    "scipy",
    "pandas",
    "scikit-learn",
    "highspy",
    "pyomo",
    "cvxpy",
)


def describe_environment(extra_libraries: Iterable[str] = ()) -> dict[str, Any]:
    """Return the library versions and the hardware."""
    return {
        "versions": get_versions(extra_libraries),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _get_processor_name(),
        "cores": os.process_cpu_count(),
        # Much above 1 means that other work shared the machine, and that times are noisy.
        "load": round(os.getloadavg()[0], 1) if hasattr(os, "getloadavg") else None,
    }


def get_versions(extra_libraries: Iterable[str] = ()) -> dict[str, str]:
    names = *_LIBRARIES, *extra_libraries
    return {"Python": platform.python_version()} | {name: version(name) for name in names}


def hash_source_files(extra_files: Iterable[Path] = ()) -> str:
    """Hash this package's source, the imported modules that are not installed, and other files."""
    module_files = {
        getattr(module, "__dict__", {}).get("__file__")
        for name, module in sys.modules.copy().items()
        if name not in {"__main__", "__mp_main__"}  # `hash_object` covers what is used of these
    }
    local_files = {
        Path(file).resolve()
        for file in module_files
        if isinstance(file, str) and not _is_installed(file)
    }
    files = {*_PACKAGE_DIRECTORY.rglob("*.py"), *local_files, *extra_files}
    return hash_object([file.read_bytes() for file in sorted(files) if file.is_file()])


def hash_object(value: object) -> str:
    """Hash data or a method, with the code that it uses from a script, notebook or closure."""
    buffer = io.BytesIO()
    _StablePickler(buffer).dump(value)
    return hashlib.sha256(buffer.getbuffer()).hexdigest()[:16]


class _StablePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Replaces the parts of a pickle that differ between two runs of the same program."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._visited_classes: set[type] = set()

    def persistent_id(self, value: Any) -> Any:
        match value:
            case str():  # the memo would otherwise record which equal strings are one object
                return value.encode(errors="surrogatepass")
            case set() | frozenset():
                return sorted(map(repr, value))
            case CodeType():  # without the file name and line numbers
                return value.co_code, value.co_consts, value.co_names
            case type() if value.__module__ == "__main__" or "<locals>" in value.__qualname__:
                # cloudpickle gives such a class a random identifier.
                if value in self._visited_classes:
                    return (value.__qualname__,)
                self._visited_classes.add(value)
                members = {
                    name: member
                    for name, member in vars(value).items()
                    if not name.startswith(("__", "_abc_")) or isinstance(member, FunctionType)
                    if not name.startswith("__annotate")
                }
                return value.__qualname__, value.__bases__, members
        return None


def _is_installed(file: str) -> bool:
    # This runs for thousands of modules, where `Path` would take half a second.
    return file.startswith(_STANDARD_LIBRARY_PREFIX) or bool(_SITE_PACKAGES_PATTERN.search(file))


def _get_processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.+)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return match[1] if match else platform.processor()
