"""Estimators over count matrices, each beside its kernels."""
