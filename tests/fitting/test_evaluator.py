from dataclasses import dataclass

import pytest

import binwright as bw
from binwright.core.registry import Capabilities, Proposal
from tests.cases import ABC
from tests.samples import make_three_groups

X, Y = make_three_groups()


@dataclass
class FixedProposalMethod:
    proposal: Proposal
    capabilities = Capabilities()

    def solve(self, problem, rng):
        return self.proposal


@pytest.mark.parametrize(
    ("values", "proposal", "message"),
    [
        ((1, 2, 3), Proposal([1, 2]), "break min_bins=1, max_bins=2"),
        ((1, 2, 3), Proposal([1], bound=0.01), "a bound below the score"),
        ((1, 2, 3), Proposal(), "found no binning .* though one may exist"),
        (ABC, Proposal(groups=[[0], [1]]), "each level exactly once"),
    ],
)
def test_evaluator_rejects_invalid_proposal(values, proposal, message):
    with pytest.raises(bw.ColumnError, match=message):
        bw.fit(
            *make_three_groups(values),
            method=FixedProposalMethod(proposal),
            max_bins=2,
            trend="ascending",
        )
