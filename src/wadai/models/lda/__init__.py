"""Sparse latent Dirichlet allocation."""
