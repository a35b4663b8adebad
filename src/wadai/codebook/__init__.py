"""The user's own categories: a codebook, its model, shares with intervals, and validation."""
