"""The target models other than the binary one, each with its default objective."""
