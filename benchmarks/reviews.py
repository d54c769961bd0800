"""How much is sent to a reviewer, beside dsh's own Auto review."""

import json
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.workload import Rows, play, staged
from dsh_spotter.testing import Request, say

_AUTO = [{"insert": [{"id": "auto-review", "name": "@deepseek-ai/dsh-experimental-auto-review"}]}]
# Neither `defaultPreset` nor DSH_PERMISSION_MODE switches it on.
_SELECT_AUTO = """
export const inject = ['permissionPresets'];
export function apply(ctx) {
  ctx.on('agent/created', ({ agent }) => void ctx.permissionPresets.set(agent.session, 'auto'));
}"""


@dataclass(frozen=True)
class Traffic:
    reviews: int
    uncached: int
    """Bytes outside the prefix shared with the request before."""
    largest: int


def _shared(old: bytes, new: bytes) -> int:
    return bisect_left(range(len(old)), True, key=lambda index: not new.startswith(old[: index + 1]))


def _traffic(requests: list[Request]) -> Traffic:
    # In the order that a provider reads them. The HTTP body has another order, and extra fields.
    parts = ((r.system, json.dumps(r.body.get("tools", [])), r.text) for r in requests)
    prompts = ["".join(part).encode() for part in parts]
    uncached = sum(len(new) - _shared(old, new) for old, new in pairwise([b"", *prompts]))
    return Traffic(len(prompts), uncached, max(map(len, prompts), default=0))


def _spotter(count: int, **settings: str) -> Traffic:
    with staged(count) as world:
        world.configure(autoReview=settings)
        play(world, count, *world.mount("headless"))
        return _traffic(world.model.reviewer.requests)


def _auto(count: int) -> Traffic:
    with staged(count) as world:
        allow = say({"risk": "low", "decision": "allow"})
        reviewer = world.model.on(lambda request: request.system.startswith("REVIEW_POLICY"), allow)
        play(world, count, *world.patch(_AUTO), *world.plugin(_SELECT_AUTO))
        return _traffic(reviewer.requests)


def measure() -> Rows:
    sides = {count: (_spotter(count, scope="all"), _auto(count)) for count in (60, 600)}
    ours, auto = sides[60]
    rows = [
        ("reviews in 60 calls, default scope", f"{_spotter(60).reviews} (Auto: {auto.reviews})", "0"),
        ("reviews in 60 calls, scope all", f"{ours.reviews} (Auto: {auto.reviews})", "24"),
    ]
    for count, (ours, auto) in sides.items():
        sizes = f"{ours.uncached / 1000:.0f} KB, Auto: {auto.uncached / 1000:.0f} KB"
        name = f"reviewer bytes outside the previous prefix, {count} calls"
        rows.append((name, f"{ours.uncached / auto.uncached:.0%} ({sizes})", "at most 40%"))
    largest = f"{ours.largest / 1000:.0f} KB (Auto: {auto.largest / 1000:.0f} KB)"
    return [*rows, ("largest review in 600 calls", largest, "at most 48 KB")]
