"""Table files: `reading` parses the formats in `reading.formats`, and `writing` saves tables.

Only `cli` imports the reading modules whose messages name command-line flags.
"""
