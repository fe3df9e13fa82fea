"""Fitted, immutable results: tables, transforms, edits, PSI and plots."""
