"""Noticing, from calls and results alone, an agent that makes no progress."""

from dsh_spotter.evidence.stuck.detector import REPEATS, Stuck, StuckDetector

__all__ = ["REPEATS", "Stuck", "StuckDetector"]
