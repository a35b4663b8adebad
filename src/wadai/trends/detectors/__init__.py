"""Burst detectors for any series of counts."""

from wadai.trends.detectors.choice import DETECTORS, find_bursts
from wadai.trends.detectors.series import Counts, Detection

__all__ = ["DETECTORS", "Counts", "Detection", "find_bursts"]
