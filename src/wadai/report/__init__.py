"""The HTML page and the notebook's charts, from a stored result alone."""
