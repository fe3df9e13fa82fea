# Zensical reads this file. `make docs` first copies the pages to docs_dir.
site_name: binwright
docs_dir: build/manual
site_dir: build/site

theme:
  font: false
  features: [navigation.indexes, navigation.footer, content.code.copy]

extra_css: [docs/theme/extra.css]

markdown_extensions:
  - docs.theme.mathml
  - admonition
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Finding bins:
      - docs/guide/binning.md
      - docs/guide/levels.md
      - docs/guide/shapes.md
      - docs/guide/editing.md
      - docs/guide/periods.md
      - docs/guide/two-columns.md
      - docs/guide/piecewise.md
      - docs/guide/targets.md
  - Whole tables:
      - docs/guide/scikit-learn.md
      - docs/guide/large-tables.md
      - docs/guide/coming-from-r.md
  - Building a scorecard:
      - docs/guide/screening.md
      - docs/guide/scorecard.md
      - docs/guide/joint-scorecard.md
      - docs/guide/decisions.md
      - docs/guide/recipes.md
  - Deploying it:
      - docs/guide/sql.md
      - docs/guide/pmml.md
      - docs/guide/monitoring.md
      - docs/guide/report.md
  - Stability:
      - docs/guide/stability.md
      - docs/guide/model-stability.md
  - Algorithms:
      - docs/guide/methods.md
      - docs/guide/formulations.md
      - docs/guide/comparing.md
      - docs/guide/extending.md
      - docs/guide/studies.md
  - Reference:
      - docs/reference/options.md
      - docs/reference/commands.md
      - docs/reference/files.md
      - docs/reference/saved-formats.md
      - docs/reference/obwoe.md
      - docs/reference/glossary.md
      - API:
          - docs/reference/api/index.md
          - docs/reference/api/binning.md
          - docs/reference/api/estimators.md
          - docs/reference/api/scorecard.md
          - docs/reference/api/decisions.md
          - docs/reference/api/large-tables.md
          - docs/reference/api/comparison.md
          - docs/reference/api/formulations.md
          - docs/reference/api/heuristics.md
          - docs/reference/api/stability.md
          - docs/reference/api/extending.md
          - docs/reference/api/testing.md
          - docs/reference/api/benchmark.md
          - docs/reference/api/errors.md
  - Benchmarks:
      - docs/benchmarks/index.md
      - docs/benchmarks/performance.md
      - docs/benchmarks/interfaces.md
      - docs/benchmarks/binning.md
      - docs/benchmarks/methods.md
      - docs/benchmarks/periods.md
      - docs/benchmarks/targets.md
      - docs/benchmarks/surfaces.md
      - docs/benchmarks/scorecard.md
      - docs/benchmarks/joint-scorecard.md
      - docs/benchmarks/decisions.md
      - docs/benchmarks/stability.md
      - docs/benchmarks/large-tables.md
      - docs/benchmarks/experiments.md
      - docs/benchmarks/data.md
  - Papers:
      - The studies: papers/binwright.md
      - The proofs: papers/formulations.md
      - The joint scorecard: papers/joint-scorecard.md
      - The results: papers/results/README.md
  - Contributing: docs/contributing.md
  - Changelog: CHANGELOG.md
