"""The deviation of count tables from the full sample, on each of the six metrics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binwright.base.arrays import Floats, Ints
from binwright.stability.association import compute_associations
from binwright.stability.cells import CellTable
from binwright.stability.weights import TARGET_AGNOSTIC, TARGET_DEPENDENT


@dataclass(frozen=True)
class DeviationMetrics:
    """Each `compute_` method maps a batch of tables to three metrics per table and category."""

    table: CellTable
    n_bins: int

    def compute_by_category(self, draws: Ints) -> dict[str, Floats]:
        deviations = {TARGET_AGNOSTIC: self.compute_agnostic(draws[..., 0] + draws[..., 1])}
        if self.table.has_target:
            deviations[TARGET_DEPENDENT] = self.compute_dependent(draws)
        return deviations

    def compute_agnostic(self, draws: Ints) -> Floats:
        """Return the Wasserstein, KS and Jensen-Shannon distances of `draws`: (draws, cells)."""
        shares = draws / draws.sum(axis=1, keepdims=True)
        if self.table.is_numerical:
            wasserstein, ks = self._compute_cdf_distances(shares)
            js = _compute_jensen_shannon(
                np.add.reduceat(shares, self._decile_starts, axis=1), self._decile_shares
            )
        else:
            differences = np.abs(shares - self._reference_shares)
            wasserstein, ks = differences.sum(axis=1) / 2, differences.max(axis=1)
            js = _compute_jensen_shannon(shares, self._reference_shares)
        return np.column_stack([wasserstein, ks, js])

    def compute_dependent(self, draws: Ints | Floats, expected: Floats | None = None) -> Floats:
        """Return the changes in Spearman's rho, IV and monotonicity of `draws`: (..., cells, 2).

        They are relative to the full sample, or to the tables `expected`, which are broadcast.
        """
        drawn = self._compute_associations(draws)
        reference = self._compute_associations(self.table.pooled if expected is None else expected)
        differences = np.abs(drawn - reference)
        differences[..., 1] /= drawn[..., 1] + reference[..., 1] + 0.1
        differences[..., 2] /= 2
        return differences

    def _compute_cdf_distances(self, shares: Floats) -> tuple[Floats, Floats]:
        """Return the Wasserstein and KS distances, including the share moved to reserved cells."""
        regular_cell_count = self.table.regular_cell_count
        share_changes = shares[:, regular_cell_count:] - self._reference_shares[regular_cell_count:]
        moved_share = (np.abs(share_changes).sum(axis=1) + np.abs(share_changes.sum(axis=1))) / 2
        if regular_cell_count < 2 or not self._reference_shares[:regular_cell_count].any():
            return moved_share, moved_share
        cumulative = shares[:, :regular_cell_count].cumsum(axis=1)
        reference = self._reference_shares[:regular_cell_count].cumsum()
        total = cumulative[:, -1:]
        differences = np.abs(
            cumulative[:, :-1] / np.where(total > 0, total, 1) - reference[:-1] / reference[-1]
        )
        differences[total[:, 0] == 0] = 0  # without regular rows, only reserved cells differ
        area = np.einsum("dc,c->d", differences, np.diff(self.table.mid_ranks))
        return area + moved_share, np.maximum(differences.max(axis=1), moved_share)

    def _compute_associations(self, tables: Ints | Floats) -> Floats:
        bin_count = 0 if self.table.has_one_bin_per_cell(self.n_bins) else int(self.n_bins)
        batch = np.ascontiguousarray(tables, np.float64).reshape(-1, *tables.shape[-2:])
        associations = compute_associations(batch, self.table.regular_cell_count, bin_count)
        return associations.reshape(*tables.shape[:-2], 3)

    @cached_property
    def _reference_shares(self) -> Floats:
        return self.table.pooled.sum(axis=1) / self.table.row_count

    @cached_property
    def _decile_starts(self) -> Ints:
        return self.table.compute_bin_starts(10)

    @cached_property
    def _decile_shares(self) -> Floats:
        return np.add.reduceat(self._reference_shares, self._decile_starts)


def _compute_jensen_shannon(drawn: Floats, reference: Floats) -> Floats:
    """Return the Jensen-Shannon distance: the square root of the divergence in bits."""
    mixture = np.maximum((drawn + reference) / 2, 1e-300)
    divergence_terms = sum(
        shares * np.log2(np.where(shares > 0, shares / mixture, 1)) for shares in (drawn, reference)
    )
    return np.sqrt(np.maximum(np.sum(divergence_terms, axis=1) / 2, 0))
