"""The jointly fitted scorecard: a smooth additive model, approximated by bins and points."""
