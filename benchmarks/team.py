"""What the team adds to every request of the orchestrator's."""

from support.team_scripts import configure, prefix

from benchmarks.workload import Rows, play, staged


def _prefix_bytes(enabled: bool) -> int:
    with staged(0) as world:
        configure(world, enabled=enabled)
        play(world, 0, *world.mount("headless"))
        return len(prefix(world.model.agent.requests[0]))


def measure() -> Rows:
    growth = _prefix_bytes(True) - _prefix_bytes(False)
    return [("system prompt and tool schemas that the team adds", f"{growth / 1000:.1f} KB", "at most 8 KB")]
