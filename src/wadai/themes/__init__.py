"""The two routes from a corpus to themes and their volumes."""
