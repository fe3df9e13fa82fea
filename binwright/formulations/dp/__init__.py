"""The dynamic program over candidate cuts, its upper bounds and candidate generation."""
