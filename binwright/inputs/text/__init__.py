"""The meaning of values written as text, shared by the Python API, the commands and SQL."""
