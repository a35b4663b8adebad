"""Files to one table of posts.

sources → readers → posts (clean, filter) → merge → Parquet parts
"""
