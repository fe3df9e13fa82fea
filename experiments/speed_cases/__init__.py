"""The cases of `experiments.bench_wide`, one generator for each section."""
