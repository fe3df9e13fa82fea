"""From a card to a decision: cut-offs, calibration, grades, comparisons and counterfactuals."""
