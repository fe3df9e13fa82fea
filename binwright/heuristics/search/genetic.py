"""`ga`: a genetic algorithm."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import (
    Floats,
    Ints,
    allow_callbacks,
    compile_nonallocating_kernel,
    compile_subroutine,
)
from binwright.base.validation import Bounds
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.heuristics.search.base import SearchHeuristic
from binwright.heuristics.search.criteria import Accept, Stalled
from binwright.heuristics.search.fitness import FitnessEvaluator
from binwright.heuristics.search.initial_states import (
    build_greedy_states,
    build_packed_state,
    draw_random_states,
)
from binwright.heuristics.search.metrics_cache import find_slot
from binwright.heuristics.search.moves import CUT_MOVES, LEVEL_MOVES, MoveSet
from binwright.heuristics.search.states import Labels, copy_labels, count_bins, remove_bin_if_empty

# Each mate is the fittest of this many random members.
_TOURNAMENT_SIZE = 4


@dataclass(frozen=True, kw_only=True)
class GeneticSearch(SearchHeuristic):
    """A genetic algorithm with one-point crossover, the moves of `sab` as mutations, and elitism.

    Parameters
    ----------
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.
    population_size : int, default 24
        Number of states in the population.
    max_generations : int, default 100
        Maximum number of generations.
    mutation_rate : float, default 0.2
        Probability of one move, per bin of a child.
    moves : sequence of callable, optional
        Functions ``move(state, rng) -> state``. The default is every built-in move that applies to
        the column kind.
    accept : callable, optional
        ``accept(gain, step, rng)`` decides whether a child replaces its parent. The default is
        `NoWorse`.
    stop : callable, optional
        ``stop(best_trace)`` ends the search. The default is `Stalled` with 16 generations, or half
        the prebin count if that is larger.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = GeneticSearch(max_generations=10)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    population_size: Annotated[int, Bounds(2, 100_000)] = 24
    max_generations: Annotated[int, Bounds(1, 1_000_000)] = 100
    mutation_rate: Annotated[float, Bounds(0, 1)] = 0.2

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        evaluator = FitnessEvaluator(problem, self.get_initial_cuts(problem), rng)
        moves = MoveSet(self.moves or (CUT_MOVES if evaluator.is_numerical else LEVEL_MOVES), rng)
        stop = self.stop or Stalled(max(16, evaluator.table.grid.last_node // 2))
        population = self._build_population(evaluator, rng)
        fitness, prebin_keys = (
            evaluator.compute_fitness(population),
            evaluator.cache.arrays.prebin_keys,
        )
        mean_trace, best_trace = [float(fitness.sum()) / len(fitness)], [evaluator.best_score]
        for generation in range(self.max_generations):
            if stop(best_trace):
                break
            children = self._generate_children(population, fitness, moves, rng)
            child_fitness = evaluator.compute_fitness(children)
            custom_accept = self.accept and partial(_call_accept, self.accept, generation, rng)
            _replace_parents(
                population,
                fitness,
                children,
                child_fitness,
                evaluator.gain_unit,
                prebin_keys,
                np.zeros(4 * len(population), np.int64),
                custom_accept,
            )
            mean_trace.append(float(fitness.sum()) / len(fitness))
            best_trace.append(evaluator.best_score)
        return evaluator.make_proposal(mean=mean_trace, best=best_trace)

    def _build_population(self, evaluator: FitnessEvaluator, rng: Generator) -> Labels:
        states = [build_greedy_states(evaluator)]
        if not (evaluator.is_numerical or self.moves):
            states.append(build_packed_state(evaluator)[None])
        states.append(draw_random_states(evaluator, self.population_size, rng))
        return np.concatenate(states)[: self.population_size]

    def _generate_children(
        self, population: Labels, fitness: Floats, moves: MoveSet, rng: Generator
    ) -> Labels:
        """Return one child per member, by tournament selection, crossover and mutation."""
        children = np.empty_like(population)
        bin_counts = np.empty(len(population), np.intp)
        draws = rng.random((len(population), 2 + _TOURNAMENT_SIZE))
        _cross_with_mates(population, fitness, draws, children, bin_counts)
        child_by_bin = np.arange(len(children)).repeat(bin_counts)
        moves.mutate_states(
            children, child_by_bin[rng.random(len(child_by_bin)) < self.mutation_rate]
        )
        return children


def _call_accept(accept: Accept, generation: int, rng: Generator, gain: float) -> bool:
    return accept(float(gain), generation, rng)


@allow_callbacks
@compile_nonallocating_kernel
def _replace_parents(
    population: Labels,
    fitness: Floats,
    children: Labels,
    child_fitness: Floats,
    gain_unit: float,
    prebin_keys: Ints,
    member_keys: Ints,
    custom_accept: Callable[[float], bool] | None,
) -> None:
    """Replace each member by its child if that is accepted, which by default means no worse.

    `member_keys` is an empty hash table, with more than two slots for each member.
    """
    elite_index = 0
    for index in range(len(population)):
        key = _hash_state(population[index], prebin_keys)
        member_keys[find_slot(member_keys, key)] = key
        if fitness[index] > fitness[elite_index]:
            elite_index = index
    for index in range(len(population)):
        key = _hash_state(children[index], prebin_keys)
        slot = find_slot(member_keys, key)
        if member_keys[slot]:
            continue  # duplicates would remove the diversity of the population
        gain = (child_fitness[index] - fitness[index]) / gain_unit
        is_accepted = gain >= 0 if custom_accept is None else custom_accept(gain)
        if is_accepted and (gain >= 0 or index != elite_index):
            copy_labels(children[index], population[index])
            fitness[index], member_keys[slot] = child_fitness[index], key


@compile_nonallocating_kernel
def _hash_state(labels: Labels, prebin_keys: Ints) -> int:
    key = 0
    for prebin in range(len(labels)):
        key += (labels[prebin] + 1) * prebin_keys[prebin]
    return key


@compile_nonallocating_kernel
def _cross_with_mates(
    population: Labels, fitness: Floats, draws: Floats, children: Labels, bin_counts: Ints
) -> None:
    """Fill `children` and their `bin_counts`.

    A row of `draws` selects the order of the parents, the crossover point and the contestants.
    """
    size = len(population)
    for member in range(size):
        mate = int(draws[member, 2] * size)
        for column in range(3, draws.shape[1]):
            contestant = int(draws[member, column] * size)
            if fitness[contestant] > fitness[mate]:
                mate = contestant
        first, second = (member, mate) if draws[member, 0] < 0.5 else (mate, member)
        apply_crossover(population[first], population[second], draws[member, 1], children[member])
        bin_counts[member] = count_bins(children[member])


@compile_subroutine
def apply_crossover(first: Labels, second: Labels, position: float, child: Labels) -> None:
    """Fill `child` with `first` up to a crossover point, and with `second` after it.

    The crossover point is the end of the bin of `first` at the relative `position` in [0, 1).
    """
    first_bin_count, is_prefix = count_bins(first), False
    for prebin in range(len(child) - 1, -1, -1):
        is_prefix |= first[prebin] == int(position * first_bin_count)
        child[prebin] = first[prebin] if is_prefix else first_bin_count + second[prebin]
    for label in range(count_bins(child) - 1, -1, -1):
        remove_bin_if_empty(child, label)
