"""Text that the reports and the figures share.

`format_conclusion` is internal API: `binwright.reporting` calls it.
"""

from binwright.base.errors import format_values
from binwright.console.output import escape_control_characters
from binwright.stability.results import FeatureMeta, PermutationResult

DIAGNOSTIC_NOTICE = "This is a diagnostic, not a gate: it says where to look, not what to drop."
_NO_PERIODS_NOTICE = "No periods were given, so drift was not tested."
TEST_QUESTIONS = {
    "distribution": "does the feature's distribution differ between periods?",
    "relationship": "does its link to the target differ between periods?",
    "minority": "does a detached group of values carry signal of its own?",
}
_FINDING_DESCRIPTIONS = {
    "distribution": "its distribution differs between periods",
    "relationship": "its link to the target differs between periods",
    "minority": "a detached group of values carries signal of its own",
}


def format_sample_lines(meta: FeatureMeta) -> list[str]:
    target = f"event rate {meta.event_rate:.1%}" if meta.has_target else "no target"
    if meta.imbalance_severity != "none":
        target += f" ({meta.imbalance_severity} imbalance)"
    if not meta.periods:
        return [f"{meta.n:,} rows, {target}", _NO_PERIODS_NOTICE]
    unit = f" by {meta.period_unit}" if meta.period_unit else ""
    # Text labels may name segments, whose first and last do not define a range.
    is_span = meta.period_unit or not isinstance(meta.periods[-1], str)
    span = f"{meta.periods[0]} to {meta.periods[-1]}" if is_span else format_values(meta.periods, 4)
    return [
        f"{meta.n:,} rows, {target}",
        f"{len(meta.periods)} periods of {meta.period}{unit}, {span}",
    ]


def format_footer(meta: FeatureMeta) -> str:
    sample, periods = format_sample_lines(meta)
    periods = escape_control_characters(periods).removesuffix(".")[:120]
    return f"{sample}. {periods}.\n{DIAGNOSTIC_NOTICE}"


def format_conclusion(result: PermutationResult) -> str:
    """Return one sentence that states what the tests of `result` found."""
    if result.significant:
        findings = ", and ".join(_FINDING_DESCRIPTIONS[name] for name in result.findings)
        return f"Structural instability, which more rows will not reduce: {findings}."
    if result.meta.periods:
        return "The periods differ no more than sampling noise would make them."
    if result.tests:
        return "Its detached values differ from the others no more than chance would make them."
    return "Only sampling noise was measured, which more rows will reduce."
