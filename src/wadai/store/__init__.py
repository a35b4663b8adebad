"""A result folder: its layout, its tables, and one view of its posts."""
