"""The searches that `repair` and the methods share: the dynamic program, and greedy merging."""
