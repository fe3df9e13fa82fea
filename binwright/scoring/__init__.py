"""Feature screening and scorecard fitting."""
