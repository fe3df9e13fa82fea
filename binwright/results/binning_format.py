"""The JSON format of a `Binning`, and its migrations."""

from binwright.base.serialization import Document, JsonFormat

# The fields that version 2 added, with the values that keep the results of a version 1 file.
_BINNING_FIELDS: Document = {}
_LAYOUT_FIELDS: Document = {
    "text_format": {"decimal": "plain", "date_order": None, "exact_levels": True},
    "pool": None,
    "unseen_rule": "auto",
    "ordered": False,
}
_TOTALS_FIELDS: Document = {}


def migrate_binning_v1(binning: Document) -> Document:
    """Convert a binning document from version 1 to version 2."""
    return {
        **binning,
        **_BINNING_FIELDS,
        "layout": binning["layout"] | _LAYOUT_FIELDS,
        "totals": binning["totals"] | _TOTALS_FIELDS,
    }


BINNING_FORMAT = JsonFormat("binning", version=2, migrations={1: migrate_binning_v1})
