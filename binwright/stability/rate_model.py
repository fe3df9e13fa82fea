"""The null model of the relationship test: logit(event rate) = period effect + cell effect.

The model takes each period's cell sizes as given, so it holds under any population shift, and under
any change of the overall event rate.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from binwright.base.arrays import Floats, Ints

_MAX_ITERATIONS = 200
_MARGIN_TOLERANCE = 1e-6  # in rows
_MAX_BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class AdditiveRateModel:
    """The maximum likelihood fit to `period_counts`, of shape (periods, cells, 2)."""

    period_counts: Ints

    @cached_property
    def expected_counts(self) -> Floats:
        """The fitted counts, by iterative proportional fitting of the three two-way margins."""
        margins = [self.period_counts.sum(axis=axis, keepdims=True) for axis in range(3)]
        fitted = np.ones(self.period_counts.shape)
        for _ in range(_MAX_ITERATIONS):
            for axis, margin in enumerate(margins):
                fitted *= margin / np.maximum(fitted.sum(axis=axis, keepdims=True), 1e-300)
            if np.abs(fitted.sum(axis=0) - margins[0]).max() < _MARGIN_TOLERANCE:
                break
        return fitted

    def compute_observed_table(self) -> Floats:
        """Return the observed counts, corrected for any error of convergence as the draws are."""
        residuals = self.period_counts[..., 1] - self.expected_counts[..., 1]
        return self._build_tables(residuals[None])[0]

    def draw_tables(self, rng: Generator, draw_count: int) -> Iterator[Floats]:
        """Yield batches of null tables with the observed margins: (draws, periods, cells, 2)."""
        cell_sizes = self._sizes.sum(axis=0)
        # A fitted rate understates the binomial variance by the factor (n - 1) / n.
        scale = np.sqrt(cell_sizes / np.maximum(cell_sizes - 1, 1))
        batch_size = max(_MAX_BATCH_CELLS // self._sizes.size, 1)
        for start in range(0, draw_count, batch_size):
            # With draws on the last axis, NumPy reuses the binomial setup of each cell.
            shape = *self._sizes.shape, min(batch_size, draw_count - start)
            events = rng.binomial(self._sizes[..., None], self._rates[..., None], shape)
            residuals = np.moveaxis(events, -1, 0) - self.expected_counts[..., 1]
            yield self._build_tables(residuals * scale)

    def _build_tables(self, residuals: Floats) -> Floats:
        """Add `residuals` to the fitted events, less what one Newton step of a refit absorbs."""
        variances, cell_shares = self._variances, self._variance_shares
        cell_sums = residuals.sum(axis=1)
        period_effects = (residuals.sum(axis=2) - cell_sums @ cell_shares.T) @ self._inverse_hessian
        events = residuals + self.expected_counts[..., 1]
        events -= variances * period_effects[..., None]
        events -= cell_shares * (cell_sums - period_effects @ variances)[:, None]
        return np.stack([self._sizes - events, events], axis=-1)

    @cached_property
    def _sizes(self) -> Ints:
        return self.period_counts.sum(axis=2)

    @cached_property
    def _rates(self) -> Floats:
        return (self.expected_counts[..., 1] / np.maximum(self._sizes, 1)).clip(0, 1)

    @cached_property
    def _variances(self) -> Floats:
        return self._sizes * self._rates * (1 - self._rates)

    @cached_property
    def _variance_shares(self) -> Floats:
        """Each period's share of the variance of a cell's event count."""
        return self._variances / np.maximum(self._variances.sum(axis=0), 1e-300)

    @cached_property
    def _inverse_hessian(self) -> Floats:
        """The pseudoinverse of the period effects' Hessian, with the cell effects refitted."""
        hessian = np.diag(self._variances.sum(axis=1)) - self._variance_shares @ self._variances.T
        eigenvalues, eigenvectors = np.linalg.eigh(hessian)
        is_positive = eigenvalues > 1e-10 * max(float(self._variances.sum()), 1)
        basis = eigenvectors[:, is_positive]
        return basis / eigenvalues[is_positive] @ basis.T
