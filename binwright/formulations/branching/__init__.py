"""The search state and the bounds of branch and bound."""
