"""Aggregation of a column and its target into `Counts`, in a single pass over the rows."""
