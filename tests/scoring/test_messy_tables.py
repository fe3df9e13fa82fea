import pandas as pd
import pytest

from experiments.studies.messy import compute_changes, run_trials


@pytest.mark.parametrize("name", ["telco_churn"])
def test_no_nuisance_costs_auc(real_table, name):
    results = pd.DataFrame(run_trials(real_table(name), ["Scorecard", "WoEBinner"]))
    auc_changes = compute_changes(results)["auc"]
    assert auc_changes.min() > -0.003
    assert auc_changes["a rare real flag"].min() > 0.003
