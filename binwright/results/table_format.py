"""The JSON format of a `BinnedTable`, and its migrations."""

from binwright.base.serialization import Document, JsonFormat
from binwright.results.binning_format import migrate_binning_v1

# The fields that version 2 added, with the values that keep the results of a version 1 file.
_TABLE_FIELDS: Document = {}


def migrate_table_v1(table: Document) -> Document:
    """Convert a table document from version 1 to version 2."""
    binnings = {name: migrate_binning_v1(binning) for name, binning in table["binnings"].items()}
    return {**table, **_TABLE_FIELDS, "binnings": binnings}


TABLE_FORMAT = JsonFormat("table", version=2, migrations={1: migrate_table_v1})
