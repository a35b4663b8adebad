"""Baselines and tests for any table of counts."""
