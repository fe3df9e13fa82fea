"""`bw.compare`, and the resampling that it needs."""
