"""TOML configuration files, validated against pydantic models."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from binwright.base.errors import BinwrightError, make_unknown_name_error


def _convert_to_text_list(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [str(item) if isinstance(item, int | float) else item for item in items]


# Names or labels. A single value stands for a list of one, and a number stands for its text.
type TextList = Annotated[list[str], BeforeValidator(_convert_to_text_list)]


class ConfigTable(BaseModel):
    """Base class for a TOML table. An unknown key is an error that suggests the closest one."""

    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def check_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise make_unknown_name_error("key", key, cls.model_fields)
        return values


def read_config_file[T: ConfigTable](path: Path, schema: type[T]) -> T:
    """Read the TOML file at `path`. An error names the file and the key."""
    try:
        return schema.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        reason = error.strerror or str(error)
    except UnicodeDecodeError:
        reason = "a TOML file must be UTF-8; save it in that encoding"
    except tomllib.TOMLDecodeError as error:
        reason = f"invalid TOML: {error}"
    except ValidationError as error:
        reason = "; ".join(map(_describe_error, error.errors()))
    raise BinwrightError(f"cannot read {path}: {reason}")


def _describe_error(error: Any) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    match error["type"]:
        case "value_error":
            reason = str(error["ctx"]["error"])
        case "missing":
            reason = "this key is required"
        case "model_type" | "dict_type":
            reason = f"expected a table, got {error['input']!r}"
        case _:
            reason = (
                f"{error['msg'].replace('Input should be', 'expected')}, got {error['input']!r}"
            )
    return f"{key.removeprefix('.')}: {reason}" if key else reason
