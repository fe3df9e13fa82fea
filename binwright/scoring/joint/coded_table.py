"""A training table as coded columns, without those that cannot be features."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import numpy as np

from binwright.aggregation.target_data import TargetData
from binwright.fitting.options import ValidatedOptions
from binwright.fitting.table import fit_each_column
from binwright.scoring.flags import IDENTIFIER_REASON
from binwright.scoring.joint.backfitting import Term
from binwright.scoring.joint.cells import ColumnCells, code_column


@dataclass(frozen=True)
class CodedTable:
    target: TargetData
    column_names: tuple[str, ...]  # of all columns
    columns: dict[str, ColumnCells]
    terms: dict[str, Term]
    drop_reasons: dict[str, str]

    @classmethod
    def from_columns(
        cls,
        columns: Mapping[str, Any],
        target: TargetData,
        options_by_name: Mapping[str, ValidatedOptions],
        forced_names: Collection[str],
        n_jobs: int | None,
    ) -> Self:
        def code_named_column(name: str) -> tuple[ColumnCells, Term]:
            return code_column(name, columns[name], target, options_by_name[name])

        coded, reasons = fit_each_column(code_named_column, columns, n_jobs, len(target))
        names_by_digest: dict[bytes, str] = {}
        for name in sorted(coded, key=lambda name: name not in forced_names):
            cells, term = coded[name]
            if name not in forced_names and cells.is_identifier:
                reasons[name] = IDENTIFIER_REASON
            elif np.count_nonzero(term.cell_shares) < 2:
                reason = "all rows have the same value, or only rare levels"
                reasons[name] = reason + target.frequency_hint
            else:  # only a usable column can make a later one a duplicate
                original = names_by_digest.setdefault(blake2b(term.codes).digest(), name)
                if name not in forced_names and original != name:
                    reasons[name] = f"the column divides the rows exactly as {original!r} does"
        usable = {name: pair for name, pair in coded.items() if name not in reasons}
        return cls(
            target,
            tuple(columns),
            {name: cells for name, (cells, _) in usable.items()},
            {name: term for name, (_, term) in usable.items()},
            reasons,
        )
