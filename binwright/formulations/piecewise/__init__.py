"""Continuous piecewise-linear regression on one column, under a shape constraint."""
