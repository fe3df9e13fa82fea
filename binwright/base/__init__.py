"""Errors, array types, validation, serialization and threads; it imports no other package."""
