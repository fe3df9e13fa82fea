"""Detect a target whose minority class is too small a share of the rows."""

from binwright.base.errors import BinwrightError, emit_warning

_SEVERITY_THRESHOLDS = {"critical": 0.01, "severe": 0.05, "moderate": 0.10}
MIN_EVENTS_MULTIPLIERS = {"critical": 3.0, "severe": 2.0, "moderate": 1.5, "none": 1.0}


class ImbalanceError(BinwrightError):
    """The minority class has less than `imbalance_threshold` of the rows."""

    def __str__(self) -> str:
        return self.format_message("allow_imbalance=True")

    def format_message(self, option: str) -> str:
        """Return the message, with `option` as the caller's way to allow the imbalance."""
        return f"{self.args[0]}; pass {option} to use only the larger pools"


def compute_minority_share(event_rate: float) -> float:
    return round(min(event_rate, 1 - event_rate), 15)  # unrounded, 1 - 0.9 is below 0.1


def classify_imbalance(event_rate: float) -> str:
    share = compute_minority_share(event_rate)
    return next(
        (name for name, threshold in _SEVERITY_THRESHOLDS.items() if share < threshold), "none"
    )


def check_class_balance(
    target: str | None, event_rate: float, min_share: float, allow_imbalance: bool
) -> None:
    if target is None or (share := compute_minority_share(event_rate)) >= min_share:
        return
    message = (
        f"the minority class of target {target!r} is {share:.2%} of the rows, "
        f"below imbalance_threshold={min_share:g}"
    )
    if not allow_imbalance:
        raise ImbalanceError(message)
    emit_warning(f"{message}; small pools are excluded")
