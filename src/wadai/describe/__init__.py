"""What was found, in words and numbers: labels, examples and ranks."""
