"""The studies behind papers/binwright.md, described in docs/benchmarks/experiments.md."""

# Each is a module here with `tasks(setting)`, and one in `reports` with `report` and `figure`.
STUDIES = (
    "quality",
    "recovery",
    "generalisation",
    "profiles",
    "verdict",
    "scaling",
    "out_of_sample",
    "cards",
    "messy",
    "targets",
)
