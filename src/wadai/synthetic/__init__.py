"""Invented posts with planted themes, events and attributes, for the demo, tests and benchmarks."""

from wadai.synthetic.stream import Stream, generate

__all__ = ["Stream", "generate"]
