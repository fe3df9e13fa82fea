import pytest

from binwright.inputs.labels import casefold_label, normalize_label


@pytest.mark.parametrize(
    ("first", "second", "is_equal", "is_equal_ignoring_case"),
    [
        (1, "1.0", True, True),
        ("TRUE", 1, True, True),
        (" bad", "bad", True, True),
        ("Charged  Off", "charged off", False, True),
        ("007", 7, False, False),
        ("9007199254740993", "9007199254740992", False, False),
    ],
)
def test_label_keys_identify_equivalent_spellings(first, second, is_equal, is_equal_ignoring_case):
    assert (normalize_label(first) == normalize_label(second)) is is_equal
    assert (casefold_label(first) == casefold_label(second)) is is_equal_ignoring_case
