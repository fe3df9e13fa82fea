"""Searches and bounds over all groupings of levels, contiguous or not."""
