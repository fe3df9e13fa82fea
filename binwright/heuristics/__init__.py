"""Heuristic binning methods. Importing this package registers them by name."""

from binwright.core.registry import register
from binwright.heuristics.bottom_up import (
    ChiMerge,
    FisherMerge,
    GreedyMerge,
    MonotonicMerge,
    ShrunkenMerge,
    SlidingWindow,
)
from binwright.heuristics.density_ratio import DensityRatio
from binwright.heuristics.search.annealing import SimulatedAnnealing
from binwright.heuristics.search.genetic import GeneticSearch
from binwright.heuristics.top_down import EntropySplit, GreedySplit, UnsupervisedTree
from binwright.heuristics.unsupervised import (
    DensityValleys,
    EqualWidths,
    KMeans,
    StandardDeviations,
)

__all__ = [
    "ChiMerge",
    "DensityRatio",
    "DensityValleys",
    "EntropySplit",
    "EqualWidths",
    "FisherMerge",
    "GeneticSearch",
    "GreedyMerge",
    "GreedySplit",
    "KMeans",
    "MonotonicMerge",
    "ShrunkenMerge",
    "SimulatedAnnealing",
    "SlidingWindow",
    "StandardDeviations",
    "UnsupervisedTree",
]

# The registration order sets the row order of `bw.methods()` and breaks ties in `bw.compare`.
register("cm")(ChiMerge)
register("ewb")(EqualWidths)
register("fetb")(FisherMerge)
register("ga")(GeneticSearch)
register("gmb")(GreedyMerge)
register("ivb")(GreedySplit)
register("kmb")(KMeans)
register("ldb")(DensityValleys)
register("lpdb")(DensityRatio)
register("mba")(ShrunkenMerge)
register("mdlp")(EntropySplit)
register("mob")(MonotonicMerge)
register("sab")(SimulatedAnnealing)
register("swb")(SlidingWindow)
register("ubsd")(StandardDeviations)
register("udt")(UnsupervisedTree)
