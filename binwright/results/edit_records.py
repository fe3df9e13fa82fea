"""The saved record of a manual change to the bins. The two classes differ in one JSON key."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """An edit of a `Binning`, and the IV that it lost on the training rows."""

    action: str
    iv_given_up: float

    def __str__(self) -> str:
        return _describe_edit(self.action, self.iv_given_up, "IV")


@dataclass(frozen=True)
class TargetEdit:
    """An edit of a `TargetBinning`, and the objective value that it lost on the training rows."""

    action: str
    value_given_up: float

    def __str__(self) -> str:
        return _describe_edit(self.action, self.value_given_up, "`value`")


def _describe_edit(action: str, loss: float, measure: str) -> str:
    return f"{action}, which {'gained' if loss < 0 else 'gave up'} {abs(loss):.4f} of {measure}"
