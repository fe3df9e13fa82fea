"""The import paths that the docs show, and the typed options of the public functions."""

from dataclasses import fields
from importlib import import_module

import pytest

import binwright as bw
from binwright.fitting.options import OPTION_NAMES, FitOptions, ValidatedOptions

DOCUMENTED_NAMES = {
    "binwright": """ContinuousBinning MulticlassBinning TargetBinner
        fit problem methods compare screen obwoe demo_loans fit_large transform_large
        fit_large_scorecard
        score_large Binning fit_2d Binning2D fit_piecewise PiecewiseBinning
        run_recipe JointScorecard PinnedPoints MaxPointRange NoBetterThan
        Grades compare_scorecards infer_rejects
        WoEBinner WoEEncoder Scorecard MaxConcentration
        DemographicParity BinwrightError
        ColumnError BinwrightWarning Options stability""",
    "binwright.core.constraints": "BinConstraint PairConstraint SumConstraint",
    "binwright.core.objectives": "Objective",
    "binwright.core.registry": "Capabilities Proposal register",
    "binwright.core.repair": "repair",
    "binwright.core.periods": "calendar_labels",
    "binwright.core.sql.expression": "case_expression",
    "binwright.core.sql.dialects": "DIALECTS",
    "binwright.formulations": """DynamicProgram BranchAndBound MixedIntegerProgram LinearProgram
        RegressionProgram SupervisedPath IsotonicRegression""",
    "binwright.heuristics": """
        ChiMerge DensityRatio DensityValleys EntropySplit EqualWidths FisherMerge
        GeneticSearch GreedyMerge GreedySplit KMeans MonotonicMerge ShrunkenMerge
        SimulatedAnnealing SlidingWindow StandardDeviations UnsupervisedTree""",
    "binwright.heuristics.search": """move_cut add_cut drop_cut replace_cut move_level swap_levels
        Annealing NoWorse Stalled Reached""",
    "binwright.testing": """check_method check_constraint check_objective samples
        best_by_brute_force""",
    "binwright.benchmark": """Instance GroundTruth make_instances generate_instances run_study
        summarize_results summarize_recovery compute_performance_profile compute_paired_tests
        plot_performance_profile plot_gap_against_time plot_recovery plot_paired_tests
        format_latex_table write_report""",
    "binwright.stability": """
        DEFAULT_WEIGHTS BootstrapStability FeatureMeta HoldoutResult ImbalanceError
        InstabilityType LearningCurve MetaBootstrap MetaBootstrapResult NullTest PanelResult
        PermutationBaseline PermutationResult ReliabilityConfig ReliabilityResult
        ReliabilityScorer SHAPResult SHAPStability ScoreSpread SplitStrategy StabilityResult
        SyntheticMetadata SyntheticValidation TrainHoldoutStability ValidationResult
        compare_views get_complexity_score get_metric_category panel_to_csv plot_panel
        plot_results print_holdout_report print_report to_csv""",
    "binwright.stability.demo": "__name__",
}


@pytest.mark.parametrize("module_name", DOCUMENTED_NAMES)
def test_documented_names_are_importable(module_name):
    module, names = import_module(module_name), DOCUMENTED_NAMES[module_name].split()
    assert [name for name in names if not hasattr(module, name)] == []


@pytest.mark.parametrize("name", sorted(set(bw.__all__) - {"stability"}))
def test_public_name_has_a_docstring_with_an_example(name):
    public_object = getattr(bw, name)
    is_exception = isinstance(public_object, type) and issubclass(public_object, Exception)
    assert ">>>" in public_object.__doc__ or is_exception


def test_option_declarations_list_the_same_names():
    assert {*FitOptions.__annotations__, "target_type"} == set(OPTION_NAMES)
    assert {option.name for option in fields(ValidatedOptions)} == {*OPTION_NAMES, "is_ordinal"}
    assert [name for name in OPTION_NAMES if name not in bw.Options.__doc__] == []
