"""Saved models: strict JSON that mirrors a dataclass, checked against its types on loading.

A field with `compare=False` is not saved. Any change to the saved fields of a class needs a new
version of each format that contains the class, and a migration from the version before.
"""

import json
import math
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

from binwright.base.errors import BinwrightError

type Document = dict[str, Any]
type Migration = Callable[[Document], Document]


@dataclass(frozen=True)
class JsonFormat:
    """A file format: its name, its current version, and the migrations from older versions.

    `migrations[n]` converts a document of version `n` to version `n + 1`. A format that contains
    another one calls the inner format's migration on the nested documents.
    """

    name: str
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    @property
    def tag(self) -> str:
        return f"binwright.{self.name}"

    def matches_tag(self, text: str | bytes) -> bool:
        """Return whether `text` is a JSON object with this format's tag."""
        try:
            return bool(json.loads(text)["format"] == self.tag)
        except ValueError, RecursionError, LookupError, TypeError:
            return False

    def dump_model(self, model: object) -> str:
        document = {"format": self.tag, "format_version": self.version, **_encode_value(model)}
        return json.dumps(document, allow_nan=False, indent=1)

    def load_model[M](self, model_type: type[M], text: str | bytes) -> M:
        """Parse `text`, migrate it to the current version, and build a `model_type`."""
        is_file_name = isinstance(text, str) and text.lower().endswith(".json")
        if is_file_name or not isinstance(text, str | bytes | bytearray):
            raise BinwrightError(
                f"from_json takes JSON text, got {reprlib.repr(text)}; to load a file, pass "
                "Path(file_name).read_text()"
            )
        try:
            document = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise BinwrightError(f"the saved {self.name} is not valid JSON: {error}") from error
        tag = document.pop("format", None) if isinstance(document, dict) else None
        if tag != self.tag:
            raise BinwrightError(
                f"this JSON is not a saved {self.name}: expected the format {self.tag!r}, "
                f"got {tag!r}"
            )
        saved_version = document.pop("format_version", None)
        readable_versions = sorted({*self.migrations, self.version})
        if type(saved_version) is not int or saved_version not in readable_versions:
            raise BinwrightError(
                f"the saved {self.name} has format version {saved_version!r}, but this release "
                f"reads versions up to {self.version}; upgrade binwright to open a newer file"
            )
        try:
            for version in range(saved_version, self.version):
                document = self._migrate_document(document, version)
            return _decode_value(model_type, document, self.name)
        except (ValueError, OverflowError) as error:
            raise BinwrightError(f"the saved {self.name} is damaged: {error}") from error

    def _migrate_document(self, document: Document, version: int) -> Document:
        try:
            return self.migrations[version](document)
        except (AttributeError, LookupError, TypeError) as error:
            raise ValueError(f"it is not a document of version {version} ({error!r})") from error


def _encode_value(value: Any) -> Any:
    match value:
        case float() if math.isinf(value):
            return {"float": str(value)}  # strict JSON has no infinity
        case tuple() | list():
            return [_encode_value(item) for item in value]
        case Mapping():
            return {key: _encode_value(item) for key, item in value.items()}
        case _ if is_dataclass(value):
            saved_names = [item.name for item in fields(value) if item.compare]
            return {name: _encode_value(getattr(value, name)) for name in saved_names}
    return value


def _decode_value(expected_type: Any, value: Any, json_path: str) -> Any:
    while isinstance(expected_type, TypeAliasType):
        expected_type = expected_type.__value__
    origin, arguments = get_origin(expected_type), get_args(expected_type)
    if origin is Union:
        return _decode_union(arguments, value, json_path)
    if origin is Literal and value in arguments:
        return value
    if origin is tuple and isinstance(value, list):
        item_types = [arguments[0]] * len(value) if arguments[-1] is Ellipsis else arguments
        if len(item_types) == len(value):
            pairs = zip(item_types, value, strict=True)
            return tuple(_decode_value(item_type, item, json_path) for item_type, item in pairs)
    if origin in {dict, Mapping} and isinstance(value, dict):
        return {
            key: _decode_value(arguments[1], item, f"{json_path}.{key}")
            for key, item in value.items()
        }
    if is_dataclass(expected_type) and isinstance(value, dict):
        return _decode_dataclass(expected_type, value, json_path)
    if expected_type is float and type(value) in {int, float} and math.isfinite(value):
        return float(value)
    if expected_type is not float and type(value) is expected_type:
        return value
    raise ValueError(f"{json_path} cannot be {json.dumps(value)[:60]}")


def _decode_union(member_types: tuple[Any, ...], value: Any, json_path: str) -> Any:
    if type(value) in member_types and type(value) is not float:
        return value
    # Only a level, whose type also includes str, can be infinite.
    if str in member_types and value in ({"float": "inf"}, {"float": "-inf"}):
        return float(value["float"])
    errors = []
    for member_type in member_types:
        try:
            return _decode_value(member_type, value, json_path)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _decode_dataclass(model_type: Any, document: Document, json_path: str) -> Any:
    field_types = _get_saved_field_types(model_type)
    if unknown_names := document.keys() - field_types.keys():
        raise ValueError(f"{json_path} has the unknown field {min(unknown_names)!r}")
    if absent_names := field_types.keys() - document.keys():
        raise ValueError(f"{json_path} lacks the field {min(absent_names)!r}")
    return model_type(
        **{
            name: _decode_value(field_types[name], value, f"{json_path}.{name}")
            for name, value in document.items()
        }
    )


@cache
def _get_saved_field_types(model_type: Any) -> dict[str, Any]:
    annotations = get_type_hints(model_type)
    return {item.name: annotations[item.name] for item in fields(model_type) if item.compare}
