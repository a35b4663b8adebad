"""The main job: a first run, or an update of a stored result."""
