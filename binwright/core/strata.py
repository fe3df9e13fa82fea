"""Groups of rows, other than periods, by which constraints can read the counts of a bin."""

from dataclasses import dataclass

from binwright.base.arrays import Floats, Level


@dataclass(frozen=True, eq=False)
class Strata:
    """With strata, the period axis of every table has one entry for each (period, stratum)."""

    labels: tuple[Level, ...]
    periods: tuple[Level, ...]
    regular_weights: Floats  # of each stratum, without its missing and special rows

    def sum_by_period(self, table: Floats) -> Floats:
        """Convert (bins, periods x strata, channels) to (bins, periods or 1, channels)."""
        return self._split_axis(table).sum(axis=-2)

    def sum_by_stratum(self, table: Floats) -> Floats:
        """Convert (bins, periods x strata, channels) to (bins, strata, channels)."""
        return self._split_axis(table).sum(axis=-3)

    def _split_axis(self, table: Floats) -> Floats:
        sizes = len(self.periods) or 1, len(self.labels)
        return table.reshape(*table.shape[:-2], *sizes, table.shape[-1])
