"""Notes that code identifies by type. They are displayed and saved as plain strings."""


class RelaxationNote(str):
    """States why `min_bins` was lowered."""


class TimeoutNote(str):
    """States that a time limit stopped a search, so the result may not be reproducible."""


class HiddenSegmentNote(str):
    """States that an explicit `min_share` hides most of the IV."""


class MergedLevelsNote(str):
    """States that levels were merged, because their means are mostly sampling noise."""
