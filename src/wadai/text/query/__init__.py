"""One query language, with the syntax of X's search: `syntax` reads it, and `search` runs it."""
