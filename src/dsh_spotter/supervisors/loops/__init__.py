from dsh_spotter.supervisors.loops.guard import LoopGuard

__all__ = ["LoopGuard"]
