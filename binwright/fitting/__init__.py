"""From options and counts to a result: validation, the problem and the evaluator.

Method names are resolved in this package and above it, so it loads the built-in methods.
"""

from binwright import formulations, heuristics

__all__ = ["formulations", "heuristics"]
