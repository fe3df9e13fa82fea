"""`trace`: log failed, skipped and timed-out methods, with one line per reason."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

from binwright.base.errors import format_values
from binwright.fitting.trials import Trial

logger = logging.getLogger("binwright.obwoe")


def log_failed_trials(trials_by_feature: Mapping[str, Sequence[Trial]]) -> None:
    features: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for name, trials in trials_by_feature.items():
        methods: dict[tuple[str, str], list[str]] = defaultdict(list)
        for trial in trials:
            if trial.binning is None:
                methods[trial.status, trial.reason].append(trial.method)
            elif trial.timed_out:
                methods["ran out of time", "another run may differ"].append(trial.method)
        for (status, reason), names in methods.items():
            features[", ".join(names), status, reason].append(name)
    for (method_names, status, reason), names in features.items():
        # WARNING is the lowest level that Python prints when logging is not configured.
        logger.warning(
            "%s %s on %s: %s", method_names, status, format_values(names, len(names)), reason
        )
