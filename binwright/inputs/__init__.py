"""Conversion of input columns, targets and weights from any supported library to arrays."""
