"""Folds and bootstrap samples of a column, drawn from its counts."""
