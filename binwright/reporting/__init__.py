"""SQL generation, monitoring and the HTML report for a fitted scorecard."""
