"""`bw.fit_piecewise`: continuous piecewise-linear functions of one column."""
