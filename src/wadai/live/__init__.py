"""Watching a stream: alerts from memory within seconds, and the folder by ordinary updates."""
