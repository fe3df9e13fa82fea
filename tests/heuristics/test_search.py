import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import binwright as bw
from binwright.core.constraints import SumConstraint, TripleConstraint
from binwright.core.objectives import InformationValue
from binwright.core.registry import Proposal
from binwright.core.solving import make_proposal_bins
from binwright.heuristics import GeneticSearch, SimulatedAnnealing, search
from binwright.heuristics.search import genetic
from binwright.heuristics.search.fitness import FitnessEvaluator
from binwright.heuristics.search.states import convert_edges_to_labels, decode_state, encode_state
from tests.samples import assert_close, make_rows


def make_state(edges):
    return decode_state(convert_edges_to_labels(np.array(edges)))


def apply_crossover(first, second, position):
    parents = encode_state(first)[0], encode_state(second)[0]
    child = np.empty_like(parents[0])
    genetic.apply_crossover(*parents, position, child)
    return decode_state(child)


parametrize_searches = pytest.mark.parametrize("method", [SimulatedAnnealing, GeneticSearch])
states = st.sets(st.integers(1, 11)).map(lambda nodes: make_state([0, *sorted(nodes), 12]))


def make_noise():
    rng = np.random.default_rng(3)
    return rng.random(2000), rng.random(2000) < 0.3


def fit_trace(method, **options):
    return bw.fit(*make_noise(), method=method, **options).details["trace"]


@given(states, states, st.integers(0, 99))
def test_moves_and_crossover_keep_each_prebin_once(state, other, seed):
    rng = np.random.default_rng(seed)
    for move in search.CUT_MOVES:
        state = apply_crossover(move(state, rng), other, rng.random())
        assert all(state)
        assert sum(state, ()) == tuple(range(12))
    for move in search.LEVEL_MOVES * 3:
        state = apply_crossover(move(state, rng), other, rng.random())
        assert all(prebins and prebins == tuple(sorted(prebins)) for prebins in state)
        assert sorted(sum(state, ())) == list(range(12))


def test_crossover_combines_prefix_and_suffix_of_parents():
    child = apply_crossover(make_state([0, 2, 5, 9]), make_state([0, 1, 7, 8, 9]), 0.5)
    assert child == make_state([0, 2, 5, 7, 8, 9])


def test_annealing_accepts_loss_with_metropolis_probability():
    criterion, rng = search.Annealing(2, 0.5), np.random.default_rng(0)
    acceptance_rate = np.mean([criterion(-1, 1, rng) for _ in range(5000)])
    assert acceptance_rate == pytest.approx(np.exp(-1), abs=0.02)
    assert criterion(0, 10_000, rng)
    assert not criterion(-1e-9, 10_000, rng)


@parametrize_searches
def test_the_search_improves_on_its_greedy_start(method):
    best = fit_trace(method())["best"]
    assert (np.diff(best) >= 0).all()
    assert best[-1] > best[0]


@parametrize_searches
def test_seed_determines_the_trace(method):
    first, repeated, other = (
        next(iter(fit_trace(method(), seed=seed).values())) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@parametrize_searches
def test_search_is_near_optimal_on_the_same_candidates(method, real_table):
    shares = []
    for table in map(real_table, ("german_credit", "hmeq")):
        for _, x in table.X.select_dtypes("number").items():
            best = bw.fit(x, table.y, candidates=32).iv
            if best:
                shares.append(bw.fit(x, table.y, candidates=32, method=method()).iv / best)
    assert min(shares) >= 0.9
    assert np.mean(shares) >= 0.99


@parametrize_searches
def test_groups_may_be_noncontiguous_in_rate_order(method):
    data = make_rows(("a", 10, 1), ("b", 80, 40), ("c", 10, 6))
    assert bw.fit(*data, method=method(), min_share=0.2).groups == (("a", "c"), ("b",))
    events, non_events = (29, 50, 22, 61, 99, 16, 8), (99, 169, 53, 143, 222, 19, 6)
    data = make_rows(*zip("abcdefg", np.add(events, non_events), events, strict=True))
    assert_close(bw.fit(*data, method=method(), min_bins=3, max_bins=5).iv, 0.0552)


@parametrize_searches
def test_moves_and_criteria_are_replaceable(method):
    visited_states = []

    def keep_state(state, rng):
        visited_states.append(state)
        return state

    trace = fit_trace(method(moves=[keep_state], accept=lambda *_: False, stop=search.Stalled(7)))
    assert visited_states
    assert len(trace["best"]) < 30
    assert all(len(set(values)) == 1 for name, values in trace.items() if name != "best")
    assert len(fit_trace(method(stop=search.Reached(-1)))["best"]) == 1


def test_sab_accepts_losses_only_at_positive_temperature():
    cold, hot = (
        fit_trace(SimulatedAnnealing(initial_temperature=temperature))["current"]
        for temperature in (0, 5)
    )
    assert len(cold) == 1001
    assert (np.diff(cold) >= 0).all()
    assert (np.diff(hot) < 0).any()


@parametrize_searches
def test_noncontiguous_numerical_bin_raises(method):
    with pytest.raises(bw.BinwrightError, match="noncontiguous bin"):
        fit_trace(method(moves=[search.move_level]))


@parametrize_searches
def test_rare_levels_are_packed_to_satisfy_min_bins(method):
    non_events, events = (26, 80, 122, 1208, 7, 18, 5, 1), (2, 12, 42, 1314, 8, 32, 34, 19)
    data = make_rows(*zip("abcdefgh", np.add(events, non_events), events, strict=True))
    for seed in range(5):
        binning = bw.fit(*data, method=method(), min_bins=3, max_bins=4, seed=seed)
        assert binning.groups == (("b", "c"), ("d",), ("a", "e", "f", "g", "h"))


def test_sab_leaves_turns_whose_gain_is_below_the_penalty(real_table):
    table = real_table("german_credit")
    arguments = {"x": table.X["amount"], "y": table.y, "candidates": 32}
    for seed in range(5):
        assert bw.fit(**arguments, method="sab", seed=seed).iv > 0.9 * bw.fit(**arguments).iv


def test_sab_is_invariant_to_objective_offset():
    class Shifted(InformationValue):
        def score(self, bins):
            return super().score(bins) - 10 * bins.share

    baseline, shifted = (
        fit_trace("sab", objective=objective) for objective in (InformationValue(), Shifted())
    )
    assert shifted["current"] + 10 == pytest.approx(baseline["current"])


class MaxTotalWoe(SumConstraint):
    limit = 1.0

    def cost(self, bins):
        return abs(bins.woe)


class NoSpike(TripleConstraint):
    def allows(self, left, middle, right):
        return abs(middle.mean - (left.mean + right.mean) / 2) <= 0.04


@pytest.mark.parametrize("kind", ["numerical", "categorical"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"trend": "descending", "min_bins": 3, "max_bins": 4},
        {"trend": "valley", "min_rate_gap": 0.02},
        {"trend": "none", "constraints": [MaxTotalWoe(), NoSpike()]},
        {"period": np.arange(2000) % 3, "max_reversal_z": 0.5},
    ],
)
def test_compiled_fitness_agrees_with_the_problem(kind, options):
    x, y = make_noise()
    rng, is_numerical = np.random.default_rng(0), kind == "numerical"
    problem = bw.problem((x * 16).astype(int), y, kind=kind, **options)
    cuts = problem.counts.cells()[0][:-1]
    evaluator, feasible_count = FitnessEvaluator(problem, cuts, rng), 0
    for bin_count in rng.integers(1, 9, 200):
        labels = np.unique(rng.integers(bin_count, size=len(cuts) + 1), return_inverse=True)[1]
        labels = (np.sort(labels) if is_numerical else labels).astype(np.int16)
        evaluator.incumbent.score[0] = -np.inf
        evaluator.compute_fitness(labels[None])
        proposal = Proposal(groups=decode_state(labels))
        if is_numerical:
            proposal = Proposal(cuts[np.diff(labels) > 0])
        bins = make_proposal_bins(problem, proposal)
        expected = -np.inf if problem.broken_by(bins) else problem.merit(bins)
        assert evaluator.best_score == pytest.approx(expected)
        feasible_count += evaluator.has_solution
    assert feasible_count


def test_fitness_is_correct_after_the_cache_overflows():
    rng = np.random.default_rng(0)
    data = make_rows(*((f"level {index}", 500 + index, 20 + 17 * index) for index in range(20)))
    problem = bw.problem(*data, min_share=0)
    evaluator = FitnessEvaluator(problem, np.arange(19.0), rng)
    states = rng.permuted(np.tile(np.arange(20, dtype=np.int16) % 2, (6000, 1)), axis=1)
    sums = np.array([(states == label) @ problem.counts.cells()[1] for label in (0, 1)])
    expected = problem.counts.totals.compute_iv(sums[..., 0], sums[..., 1]).sum(axis=0)
    is_strict = expected > 1e-12  # equal event rates violate the trend
    assert evaluator.compute_fitness(states)[is_strict] == pytest.approx(expected[is_strict])


def test_interpreted_generations_equal_compiled_ones():
    compiled, interpreted = (
        fit_trace(GeneticSearch(accept=accept))["mean"] for accept in (None, search.NoWorse())
    )
    assert np.array_equal(compiled, interpreted)


@parametrize_searches
def test_custom_level_move_finds_noncontiguous_groups(method):
    rare_levels = [
        (f"{name}{index}", 10, events)
        for index in range(6)
        for name, events in (("l", 1), ("h", 7))
    ]
    data = make_rows(("large", 400, 200), *rare_levels)
    custom = method(moves=[lambda state, rng: search.move_level(state, rng)])
    assert bw.fit(*data, min_share=0.12, min_level_rows=1).n_bins == 1
    assert bw.fit(*data, min_share=0.12, min_level_rows=1, method=custom).n_bins == 2


def test_moves_apply_to_a_part_of_a_state():
    assert search.drop_cut(((4, 5), (6,)), np.random.default_rng(0)) == ((4, 5, 6),)


@parametrize_searches
def test_move_that_loses_a_prebin_raises(method):
    with pytest.raises(bw.BinwrightError, match="exactly once"):
        fit_trace(method(moves=[lambda state, rng: state[1:]]))


@pytest.mark.parametrize("move", dict.fromkeys(search.moves.LEVEL_MOVES))
@pytest.mark.parametrize("state", [(), ((0, 1), (), (2,)), ((0,), (0, 1))], ids=str)
def test_builtin_move_rejects_an_invalid_state(move, state):
    with pytest.raises(bw.BinwrightError, match="invalid search state"):
        move(state, np.random.default_rng(0))


@parametrize_searches
def test_move_may_return_lists_but_not_none(method):
    expected = fit_trace(method(moves=[lambda state, rng: search.move_cut(state, rng)]))
    actual = fit_trace(method(moves=[lambda state, rng: [*map(list, search.move_cut(state, rng))]]))
    np.testing.assert_equal(actual, expected)
    with pytest.raises(bw.BinwrightError, match="returned None"):
        fit_trace(method(moves=[lambda state, rng: None]))


def test_method_class_instead_of_instance_raises():
    with pytest.raises(bw.BinwrightError, match="must be an instance"):
        fit_trace(SimulatedAnnealing)


@parametrize_searches
def test_valley_is_found_under_pair_constraint(method):
    loans = bw.demo_loans(600)
    arguments = {"x": loans["age"], "y": loans["outcome"] == "Default", "candidates": 32}
    arguments |= {"period": loans["application_date"], "max_reversal_z": 0}
    binning = bw.fit(**arguments, method=method())
    assert binning.trend == "valley"
    assert binning.iv > 0.9 * bw.fit(**arguments).iv
