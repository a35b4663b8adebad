"""Burst detectors for any series of counts."""

from wadai.trends.detectors.choice import DETECTORS, find_bursts
from wadai.trends.detectors.series import Counts, Detection
from wadai.trends.detectors.table import detect_bursts

__all__ = ["DETECTORS", "Counts", "Detection", "detect_bursts", "find_bursts"]
