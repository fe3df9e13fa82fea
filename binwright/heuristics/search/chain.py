"""The Markov chain of `sab`. Its loop is compiled, unless it must call a user's function."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import (
    Floats,
    Ints,
    allow_callbacks,
    compile_nonallocating_kernel,
)
from binwright.heuristics.search.criteria import Accept, Annealing, Stop
from binwright.heuristics.search.fitness import FitnessEvaluator
from binwright.heuristics.search.fitness_kernels import FitnessModel, Incumbent, evaluate_state
from binwright.heuristics.search.metrics_cache import CacheArrays
from binwright.heuristics.search.move_kernels import (
    DRAWS_PER_MOVE,
    apply_random_move,
    apply_random_moves,
)
from binwright.heuristics.search.moves import Move, MoveSet
from binwright.heuristics.search.states import Labels, copy_labels

_BLOCK_SIZE = 1024  # steps whose random numbers are drawn at once
# Most candidates are rejected, so a cache miss also prefetches the next candidates of the state.
_PREFETCH_COUNT = 96


class MarkovChain:
    """The current state, with the fitness and the best score at the start and after each step."""

    def __init__(
        self,
        evaluator: FitnessEvaluator,
        state: Labels,
        accept: Accept,
        stop: Stop | None,
        rng: Generator,
    ) -> None:
        self._evaluator, self._accept, self._stop, self._rng = evaluator, accept, stop, rng
        self.state = state.copy()
        self._fitness = float(evaluator.compute_fitness(state[None])[0])
        self.current_trace, self.best_trace = [self._fitness], [evaluator.best_score]
        self._is_stopped = False

    def restart_from_fittest(self, *alternatives: Labels) -> None:
        """Continue from the best feasible state, or from one of `alternatives` if it is fitter."""
        evaluator = self._evaluator
        if not self._is_stopped:
            best_state = evaluator.incumbent.labels if evaluator.has_solution else self.state
            states = np.array([best_state, *alternatives])
            fitness = evaluator.compute_fitness(states)
            self.state, self._fitness = states[fitness.argmax()], float(fitness.max())

    def run_until(self, step_count: int, moves: Sequence[Move]) -> None:
        """Run until the chain has made `step_count` steps in all, or `stop` returns True."""
        move_set, block_size = MoveSet(moves, self._rng), 1 if self._stop else _BLOCK_SIZE
        for start in range(len(self.best_trace) - 1, step_count, block_size):
            self._is_stopped = self._is_stopped or bool(self._stop and self._stop(self.best_trace))
            if self._is_stopped:
                break
            self._run_block(np.arange(start, min(start + block_size, step_count)), move_set)

    def _run_block(self, steps: Ints, moves: MoveSet) -> None:
        evaluator, accept, rng = self._evaluator, self._accept, self._rng
        draws = rng.random((len(steps), DRAWS_PER_MOVE))
        min_gains: Floats = np.zeros(len(steps))
        custom_move = None if moves.is_builtin else moves.call_random_move
        custom_accept = None
        if type(accept) is Annealing:
            min_gains = accept.draw_min_gains(steps, rng)
        else:
            custom_accept = partial(self._call_accept, steps)
        trace, index = np.empty((2, len(steps))), 0
        while True:
            index, self._fitness = _run_steps(
                evaluator.model,
                evaluator.cache.arrays,
                evaluator.incumbent,
                self.state,
                np.empty_like(self.state),
                self._fitness,
                index,
                moves.codes,
                draws,
                min_gains,
                trace,
                custom_move,
                custom_accept,
                custom_move and evaluator.compute_fitness,
            )
            if index == len(steps):
                break
            self._prefetch_candidates(moves, draws[index : index + _PREFETCH_COUNT])
        self.current_trace += trace[0].tolist()
        self.best_trace += trace[1].tolist()

    def _prefetch_candidates(self, moves: MoveSet, draws: Floats) -> None:
        candidates = self.state[None].repeat(len(draws), axis=0)
        apply_random_moves(candidates, np.arange(len(draws)), moves.codes, draws)
        self._evaluator.prefetch_metrics(candidates)

    def _call_accept(self, steps: Ints, gain: float, index: int) -> bool:
        return self._accept(float(gain), int(steps[index]), self._rng)


@allow_callbacks
@compile_nonallocating_kernel
def _run_steps(
    model: FitnessModel,
    cache: CacheArrays,
    incumbent: Incumbent,
    state: Labels,
    candidate: Labels,
    fitness: float,
    start: int,
    move_codes: Ints,
    draws: Floats,
    min_gains: Floats,
    trace: Floats,
    custom_move: Callable[[Labels], None] | None,
    custom_accept: Callable[[float, int], bool] | None,
    evaluate_uncached: Callable[[Labels], Floats] | None,
) -> tuple[int, float]:
    """Update `state` and `trace` from index `start` until the end of `draws` or a cache miss.

    Returns the index of the first step that was not made, and the fitness of `state`. A custom
    move cannot be repeated, so with one, `evaluate_uncached` resolves each miss at once.
    """
    for index in range(start, len(draws)):
        copy_labels(state, candidate)
        if custom_move is None:
            apply_random_move(candidate, move_codes, draws[index])
        else:
            custom_move(candidate)
        candidate_fitness = evaluate_state(model, cache, incumbent, candidate)
        if math.isnan(candidate_fitness):
            if evaluate_uncached is None:
                return index, fitness
            candidate_fitness = evaluate_uncached(candidate[None])[0]
        gain = (candidate_fitness - fitness) / incumbent.gain_unit[0]
        if gain >= min_gains[index] if custom_accept is None else custom_accept(gain, index):
            copy_labels(candidate, state)
            fitness = candidate_fitness
        trace[0, index], trace[1, index] = fitness, incumbent.score[0]
    return len(draws), fitness
