"""Topic models of documents with tags."""
