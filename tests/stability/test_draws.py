import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from binwright.stability.draws import remove_random_rows, repeat_table, resample_tables
from binwright.stability.sampler import draw_counts, get_log_factorials

CASES = [(3, 4, 5), (1, 999, 10), (40, 2, 41), (150, 29_850, 7500), (10**5, 10**7, 3 * 10**6)]


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(("cell_size", "other_size", "sample_size"), CASES)
def test_uniform_grid_reproduces_exact_distribution(cell_size, other_size, sample_size, replace):
    draw_count, total = 20_001, cell_size + other_size
    uniforms = np.column_stack([(np.arange(draw_count) + 0.5) / draw_count] * 2)
    tables = repeat_table(np.array([cell_size, other_size]), draw_count)
    sizes = np.full(draw_count, sample_size)
    drawn = draw_counts(tables, sizes, replace, uniforms, get_log_factorials())[:, 0]
    distribution = (
        stats.binom(sample_size, cell_size / total)
        if replace
        else stats.hypergeom(total, cell_size, sample_size)
    )
    values, frequencies = np.unique(drawn, return_counts=True)
    values, frequencies = values[:: len(values) // 30 + 1], frequencies[:: len(values) // 30 + 1]
    assert frequencies / draw_count == pytest.approx(distribution.pmf(values), abs=1.1 / draw_count)


@given(st.lists(st.integers(0, 50), min_size=1, max_size=12).filter(any), st.data())
def test_draws_preserve_margins(cells, data):
    table, rng = np.array(cells), np.random.default_rng(0)
    sizes = np.array(data.draw(st.lists(st.integers(0, sum(cells)), min_size=1, max_size=40)))
    tables = repeat_table(table, len(sizes))
    resampled = resample_tables(rng, tables, sizes)
    removed = remove_random_rows(rng, tables, sizes)
    assert (removed.sum(axis=1) == sizes).all() and (resampled.sum(axis=1) == sizes).all()
    assert (removed + tables == table).all()
    assert min(removed.min(), tables.min(), resampled.min()) >= 0
    assert not resampled[:, table == 0].any()


def test_cell_covariance_matches_scipy():
    table, rng = np.array([30, 5, 100, 65]), np.random.default_rng(0)
    removed = remove_random_rows(rng, repeat_table(table, 40_000), 80)
    assert np.cov(removed.T) == pytest.approx(
        stats.multivariate_hypergeom(table, 80).cov(), abs=0.25
    )
    resampled = resample_tables(rng, repeat_table(table, 40_000), 80)
    assert np.cov(resampled.T) == pytest.approx(stats.multinomial(80, table / 200).cov(), abs=0.4)
