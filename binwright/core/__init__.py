"""The problem model: counts, constraints, objectives, the method registry and bin layouts."""
