import pytest

from binwright.stability import BootstrapStability


def test_subscripts_equal_attributes():
    panel = BootstrapStability().fit_panel({"x": range(200), "t": [0, 1] * 100}, period_col="t")
    result = panel["results"]["x"]
    assert panel["summary"] is panel.summary
    assert (result["p_value"], result["findings"]) == (result.p_value, result.findings)
    assert result["meta"]["n"] == 200
    assert result["learning_curves"]["ks"]["floor"] == result.learning_curves["ks"].floor
    assert result["tests"]["distribution"]["excess"] == result.complexity_score
    assert dict(result)["band"] == "stable"
    assert "band" in result and "keys" not in result
    with pytest.raises(KeyError, match=r"'pvalue'.*'p_value'"):
        result["pvalue"]
