"""The commands that turn a saved card into decisions."""
