"""`sab`: simulated annealing."""

from dataclasses import dataclass
from typing import Annotated

from numpy.random import Generator

from binwright.base.validation import Bounds
from binwright.core.problem import Problem
from binwright.core.registry import Proposal
from binwright.heuristics.search.base import SearchHeuristic
from binwright.heuristics.search.chain import MarkovChain
from binwright.heuristics.search.criteria import Annealing
from binwright.heuristics.search.fitness import FitnessEvaluator
from binwright.heuristics.search.initial_states import build_greedy_states, build_packed_state
from binwright.heuristics.search.moves import CUT_MOVES, LEVEL_MOVES

_MAX_SMALL_GRID_SIZE = 7
_FINAL_PHASE_START = 0.7  # fraction of the iterations


@dataclass(frozen=True, kw_only=True)
class SimulatedAnnealing(SearchHeuristic):
    """Simulated annealing: move, add or drop a cut, or move any level to any bin.

    Parameters
    ----------
    max_n_prebins : int, default 32
        Number of quantile intervals in the initial grid.
    initial_temperature : float, default 1.0
        Temperature at step 0, in tenths of the best gain over a single bin.
    cooling_rate : float, default 0.995
        Factor by which each step multiplies the temperature.
    max_iterations : int, optional
        Maximum number of steps. The default is 40 per prebin, and at most 1,000.
    moves : sequence of callable, optional
        Functions ``move(state, rng) -> state``. The default is every built-in move that applies to
        the column kind.
    accept : callable, optional
        ``accept(gain, step, rng)`` decides whether a candidate replaces the current state. It
        overrides `initial_temperature` and `cooling_rate`.
    stop : callable, optional
        ``stop(best_trace)`` ends the search before `max_iterations`.

    Examples
    --------
    >>> import binwright as bw
    >>> loans = bw.demo_loans(1000)
    >>> method = SimulatedAnnealing(max_iterations=200)
    >>> bw.fit(loans["income"], loans["outcome"], event="Default", method=method).status
    'feasible'
    """

    initial_temperature: Annotated[float, Bounds(0)] = 1.0
    cooling_rate: Annotated[float, Bounds(0, 1)] = 0.995
    max_iterations: Annotated[int, Bounds(1, 10_000_000)] | None = None

    def solve(self, problem: Problem, rng: Generator) -> Proposal:
        evaluator = FitnessEvaluator(problem, self.get_initial_cuts(problem), rng)
        accept = self.accept or Annealing(self.initial_temperature, self.cooling_rate)
        chain = MarkovChain(evaluator, build_greedy_states(evaluator)[0], accept, self.stop, rng)
        prebin_count = evaluator.table.grid.last_node
        # `4 * 3**prebin_count` steps cover the few binnings of a small grid.
        step_count = min(self.max_iterations or min(40 * prebin_count, 1000), 4 * 3**prebin_count)
        moves = self.moves or CUT_MOVES
        # Groupings outside the event-rate order gain only near a constraint boundary. On a large
        # grid with a feasible state, level moves are therefore deferred to the final phase.
        has_level_moves = not (evaluator.is_numerical or self.moves)
        is_deferred = evaluator.has_solution and prebin_count > _MAX_SMALL_GRID_SIZE
        if has_level_moves and not is_deferred:
            chain.restart_from_fittest(build_packed_state(evaluator))
            moves = LEVEL_MOVES
        chain.run_until(int(_FINAL_PHASE_START * step_count), moves)
        if has_level_moves and is_deferred:
            chain.restart_from_fittest(build_packed_state(evaluator))
            moves = LEVEL_MOVES
        elif evaluator.apply_full_turn_penalty(chain.state):
            chain.restart_from_fittest()
        chain.run_until(step_count, moves)
        return evaluator.make_proposal(current=chain.current_trace, best=chain.best_trace)
