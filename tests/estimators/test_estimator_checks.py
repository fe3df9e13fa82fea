import inspect

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import binwright as bw
from binwright.fitting.options import OPTION_NAMES

# These checks fail with `event=None` and pass with `event=1`.
NONSTANDARD_LABEL_CHECKS = dict.fromkeys(
    [
        "check_estimators_dtypes",
        "check_sample_weights_not_an_array",
        "check_sample_weights_not_overwritten",
        "check_sample_weights_pandas_series",
        "check_sample_weights_shape",
    ],
    "the target has the labels 1 and 2, which require an explicit `event`",
)
SAMPLING_WEIGHT_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data": "sampling weights are not repeated rows"
}


def get_expected_failures(estimator):
    label_checks = NONSTANDARD_LABEL_CHECKS if estimator.event is None else {}
    return label_checks | (SAMPLING_WEIGHT_CHECKS if estimator.weight_kind == "sampling" else {})


@pytest.mark.filterwarnings("ignore::binwright.BinwrightWarning")
@parametrize_with_checks(
    [
        bw.WoEBinner(),
        bw.WoEBinner(event=1, weight_kind="frequency"),
        bw.WoEEncoder(event=1, weight_kind="frequency"),
    ],
    expected_failed_checks=get_expected_failures,
    xfail_strict=True,
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator_type", "expected_names"),
    [
        (bw.Scorecard, {*OPTION_NAMES, "pdo", "min_iv", "overrides"}),
        (bw.JointScorecard, {*OPTION_NAMES, "pdo", "max_features", "interactions"}),
        (bw.WoEBinner, {*OPTION_NAMES, "cv", "overrides"}),
        (bw.WoEEncoder, {"laplace", "missing", "cv"}),
    ],
)
def test_constructor_signature_lists_each_option(estimator_type, expected_names):
    assert expected_names <= inspect.signature(estimator_type).parameters.keys()
