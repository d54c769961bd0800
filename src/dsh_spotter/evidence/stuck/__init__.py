"""Noticing, from calls and results alone, an agent that makes no progress."""

from dsh_spotter.evidence.stuck.detector import Stuck, StuckDetector

__all__ = ["Stuck", "StuckDetector"]
