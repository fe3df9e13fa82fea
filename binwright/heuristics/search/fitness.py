"""The evaluation of search states, and the record of the best feasible one."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, enumerate_subsets
from binwright.core.problem import SCORE_TOLERANCE, Problem
from binwright.core.registry import Proposal
from binwright.core.repair import repair
from binwright.core.search.interval_table import IntervalTable
from binwright.core.trend import PHASES
from binwright.heuristics.levels import make_group_proposal
from binwright.heuristics.search.fitness_kernels import (
    WORKSPACE_ROWS,
    FitnessModel,
    Incumbent,
    compute_gain_unit,
    fill_fitness,
)
from binwright.heuristics.search.metrics_cache import MetricsCache
from binwright.heuristics.search.states import LABEL_DTYPE, Labels, decode_state

# Discount the turn penalty at first: the path to the best peak or valley passes through states
# whose gain is below the full penalty.
_INITIAL_TURN_PENALTY_FACTOR = 0.5
# Up to this size, evaluating all subsets of the prebins is faster than the search's cache misses.
_MAX_ENUMERATED_PREBINS = 10


class FitnessEvaluator:
    """Computes the fitness of states on the grid of `cuts`, and records the best feasible state."""

    def __init__(self, problem: Problem, cuts: Floats, rng: Generator) -> None:
        table = IntervalTable.from_cuts(problem, cuts)
        self.problem, self.table, self.cache = problem, table, MetricsCache(table, rng)
        self.is_numerical = problem.counts.kind == "numerical"
        example_means = [list(accumulate(phases, initial=0)) for phases in PHASES.values()]
        self.model = FitnessModel(
            min_bins=int(problem.min_bins),
            max_bins=int(problem.max_bins),
            min_bin_size=float(problem.min_bin_size.count),
            mean_direction=0 if self.is_numerical else problem.trend.direction,
            has_pair_constraints=bool(problem.pair_constraints),
            has_triple_constraints=bool(problem.triple_constraints),
            cost_limits=np.array(
                [constraint.limit for constraint in problem.sum_constraints], float
            ),
            shape_violations=1.0 - np.array(list(map(problem.trend.is_satisfied, example_means))),
            shape_penalties=np.array(list(map(problem.get_shape_penalty, PHASES)), float),
            turn_penalty_factor=_INITIAL_TURN_PENALTY_FACTOR,
            single_bin_score=float(table.score[0, -1]),
            workspace=np.empty((WORKSPACE_ROWS, table.grid.last_node), np.int64),
        )
        gain_unit = compute_gain_unit(self.model, float(table.compute_total_score(table.all_edges)))
        self.incumbent = Incumbent(
            np.zeros(table.grid.last_node, LABEL_DTYPE), np.array([-np.inf]), np.array([gain_unit])
        )
        if not self.is_numerical and table.grid.last_node <= _MAX_ENUMERATED_PREBINS:
            self.prefetch_metrics(_list_bipartitions(table.grid.last_node))

    @property
    def best_score(self) -> float:
        return float(self.incumbent.score[0])

    @property
    def has_solution(self) -> bool:
        return self.best_score > -np.inf

    @property
    def gain_unit(self) -> float:
        return float(self.incumbent.gain_unit[0])

    def compute_fitness(self, states: Labels) -> Floats:
        """Return the fitness of each state, and update the incumbent."""
        fitness = np.full(len(states), np.nan)
        while not fill_fitness(self.model, self.cache.arrays, self.incumbent, states, fitness):
            self.cache.evaluate_queues()
        return fitness

    def prefetch_metrics(self, states: Labels) -> None:
        """Cache one batch of the metrics that `states` lack, without updating the incumbent."""
        labels, score, gain_unit = self.incumbent
        scratch = Incumbent(labels.copy(), score.copy(), gain_unit.copy())
        fill_fitness(self.model, self.cache.arrays, scratch, states, np.full(len(states), np.nan))
        self.cache.evaluate_queues()

    def apply_full_turn_penalty(self, state: Labels) -> bool:
        """Remove the turn penalty discount if `state` outranks the incumbent only because of it.

        Returns whether the discount was removed.
        """
        if not self.has_solution:
            return False
        fitness, best_fitness = self.compute_fitness(np.array([state, self.incumbent.labels]))
        if fitness <= best_fitness + SCORE_TOLERANCE:
            return False
        self.model = self.model._replace(turn_penalty_factor=1.0)
        return True

    def make_proposal(self, **trace: Sequence[float]) -> Proposal:
        details = {"trace": {name: np.array(values) for name, values in trace.items()}}
        cuts, labels = self.table.grid.cuts, self.incumbent.labels
        if not self.has_solution:
            return Proposal(repair(self.problem, cuts), details=details)
        if self.is_numerical:
            return Proposal(cuts[labels[:-1] != labels[1:]], details=details)
        cells = self.problem.counts.convert_cuts_to_groups(cuts)
        groups = [
            [cell for prebin in prebins for cell in cells[prebin]]
            for prebins in decode_state(labels)
        ]
        return make_group_proposal(self.problem, groups, details=details)


def _list_bipartitions(prebin_count: int) -> Labels:
    """Return every state of at most two bins."""
    return enumerate_subsets(prebin_count)[: 2 ** (prebin_count - 1)].astype(LABEL_DTYPE)
