"""A language is one module whose `cut` turns normalised strings into pieces."""
