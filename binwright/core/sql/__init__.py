"""SQL generation: `expression` builds a sqlglot tree, and `text` renders it."""
