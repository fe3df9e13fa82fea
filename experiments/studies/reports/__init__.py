"""From a study's tidy results to its tables and its figure. Nothing here is random."""
