"""The PMML input field of a feature, and the fields that normalize its values."""

from functools import cached_property
from xml.etree.ElementTree import Element

from binwright.base.numerals import MISSING_SPELLINGS
from binwright.core.layout import Layout
from binwright.core.level_tables import build_level_table, is_large_code
from binwright.inputs.text.matching import SPACE_EQUIVALENTS
from binwright.reporting.pmml.elements import FieldNames, build_call, build_element, build_reference

_MISSING_TEXTS = sorted({*MISSING_SPELLINGS, *map(str.upper, MISSING_SPELLINGS), "NaN", "None"})
_SPACE_PATTERN = f"[{SPACE_EQUIVALENTS.encode('unicode_escape').decode()}]"
_TEXT_TYPE = {"optype": "categorical", "dataType": "string"}


class FeatureFields:
    """The fields of one feature. A field is added to `derived_fields` on its first use."""

    def __init__(self, name: str, layout: Layout, field_names: FieldNames) -> None:
        self.name, self._is_text, self._field_names = name, layout.is_text, field_names
        self.derived_fields: list[Element] = []
        levels = build_level_table(layout)
        # In a feature of numbers, these values are matched as text.
        self.codes = {
            level: str(level)
            for level in levels
            if isinstance(level, str) or is_large_code(layout, level)
        }
        self.is_boolean = {type(level) for level in levels.keys() - self.codes} == {bool}
        self._number_type = {
            "optype": "continuous" if layout.kind == "numerical" else "categorical",
            "dataType": "boolean" if self.is_boolean else "double",
        }

    def build_data_field(self) -> Element:
        missing_values = [
            build_element("Value", value=text, property="missing")
            for text in _MISSING_TEXTS
            if not self._is_text and text not in self.codes
        ]
        field_type = _TEXT_TYPE if self._is_text or self.codes else self._number_type
        return build_element("DataField", *missing_values, name=self.name, **field_type)

    @cached_property
    def trimmed_name(self) -> str:
        """The name of the field with the input's text, without surrounding whitespace."""
        spaced_text = build_call("replace", build_reference(self.name), _SPACE_PATTERN, " ")
        return self._derive_field("trimmed", build_call("trimBlanks", spaced_text), _TEXT_TYPE)

    @cached_property
    def number_name(self) -> str:
        """The name of the field with the input's number, which is missing for any of `codes`."""
        if not self.codes:
            return self.name
        is_number = build_call("isNotIn", build_reference(self.trimmed_name), *self.codes.values())
        number = build_call("if", is_number, build_reference(self.trimmed_name))
        return self._derive_field("number", number, self._number_type)

    def _derive_field(self, suffix: str, expression: Element, field_type: dict[str, str]) -> str:
        name = self._field_names.allocate_name(f"{self.name}_{suffix}")
        # An "if" without an alternative is missing; text functions reject a missing argument.
        is_present = build_call("isNotMissing", build_reference(self.name))
        expression = build_call("if", is_present, expression)
        self.derived_fields.append(
            build_element("DerivedField", expression, name=name, **field_type)
        )
        return name
