"""The JSON format of a `Card`, and its migrations."""

from binwright.base.serialization import Document, JsonFormat
from binwright.results.binning_format import migrate_binning_v1

# The fields that version 2 added, with the values that keep the results of a version 1 file.
_CARD_FIELDS: Document = {
    "interactions": [],
    "grades": None,
    "central_tendency": None,
    "training_statistics": None,
    "provenance": None,
}
_TERM_FIELDS: Document = {"std_errors": [], "contribution": None}


def migrate_card_v1(card: Document) -> Document:
    """Convert a scorecard document from version 1 to version 2."""
    terms = [
        {**term, **_TERM_FIELDS, "binning": migrate_binning_v1(term["binning"])}
        for term in card["features"]
    ]
    return {
        **card,
        **_CARD_FIELDS,
        "features": terms,
        "labels": {**card["labels"], "excluded": []},
        "score_bands": migrate_binning_v1(card["score_bands"]),
    }


SCORECARD_FORMAT = JsonFormat("scorecard", version=2, migrations={1: migrate_card_v1})
