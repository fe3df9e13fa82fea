"""Partitions of a two-dimensional grid of additive sums into rectangles."""
