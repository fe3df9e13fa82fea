"""The recipe of `binwright build`: its schema, its split, its run and its outputs."""
