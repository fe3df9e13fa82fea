"""The stability of a fitted model, measured through its SHAP values."""
