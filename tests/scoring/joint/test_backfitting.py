import numpy as np
import pytest

from binwright.scoring.joint.backfitting import AdditiveModel, RowOdds, Term


@pytest.mark.parametrize("bin_counts", [[3], [2, 2, 3, 7, 8, 16, 1, 5], [300, 4, 128, 1, 129, 2]])
def test_hessian_equals_that_of_the_indicator_matrix(bin_counts):
    rng = np.random.default_rng(0)
    odds, weights = rng.lognormal(size=(2, 500))
    terms, indicators = {}, []
    for index, bin_count in enumerate(bin_counts):
        term = Term.from_codes(rng.integers(2 * bin_count, size=500), np.ones((2 * bin_count, 2)))
        term.cell_bins = rng.permutation(2 * bin_count) // 2
        terms[str(index)] = term
        indicators.append(np.eye(bin_count)[term.cell_bins[term.codes]])
    model = AdditiveModel(RowOdds(odds, weights, 2.0, 1024.0), 0.0, terms)
    design = np.hstack(indicators)
    expected = design.T * (weights * odds / (1 + odds) ** 2 / 2) @ design
    np.testing.assert_allclose(model.compute_hessian(), expected, atol=1e-9)
