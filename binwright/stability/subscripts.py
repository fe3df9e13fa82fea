"""Subscript access to the attributes of a result."""

from dataclasses import fields
from functools import cached_property
from typing import Any


class SubscriptableResult:
    """A dataclass whose public fields and properties can be read as `result["name"]`."""

    __iter__ = None  # `__getitem__` would otherwise make `iter` try the keys 0, 1, ...

    def keys(self) -> list[str]:
        """Return the valid subscripts, so that `dict(result)` also works."""
        result_type: Any = type(self)
        property_names = [
            name
            for name in dir(result_type)
            if isinstance(getattr(result_type, name), property | cached_property)
        ]
        names = [*(field.name for field in fields(result_type)), *property_names]
        return [name for name in names if not name.startswith("_")]

    def __contains__(self, name: object) -> bool:
        return name in self.keys()

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(
                f"{type(self).__name__} has no key {name!r}; expected one of {self.keys()}"
            )
        return getattr(self, name)
