"""Which paths the agent made, and where it has moved things that it did not make."""

import posixpath
from collections.abc import Iterable, Sequence

from dsh_spotter.supervisors.review.paths import fixed_part, lineage, may_be_within, may_hold

MADE, HOLDS_OLD, GONE = "made", "holdsOld", "gone"
_MAX_MADE = 2000
_MAX_OLD = 100


class Origins:
    """When it is full it forgets in the safe direction: towards more reviews."""

    def __init__(self, base: "Origins | None" = None) -> None:
        self._made: dict[str, None] = dict(base._made) if base else {}
        self._old: dict[str, None] = dict(base._old) if base else {}

    def apply(self, entries: Iterable[Sequence[str]]) -> None:
        for mark, path in entries:
            if mark == MADE:
                self._made[path] = None
                if len(self._made) > _MAX_MADE:
                    del self._made[next(iter(self._made))]
            elif mark == GONE:
                self._made.pop(path, None)
            else:
                self._made = {made: None for made in self._made if not may_be_within(made, path)}
                self._old[path] = None
                if len(self._old) > _MAX_OLD:
                    shared = posixpath.commonpath([fixed_part(old) for old in self._old])
                    self._made, self._old = {}, {shared: None}

    def made(self, pattern: str) -> bool:
        """Whether the agent made it or a folder above it. See `holds_old` too."""
        return any(path in self._made for path in lineage(pattern))

    def holds_old(self, pattern: str) -> bool:
        """Whether something that was there before may have been moved to it, into it or above it."""
        for old in self._old:
            if may_hold(pattern, fixed_part(old)) or may_hold(pattern, old):
                return True
            if may_hold(old, pattern) or may_be_within(pattern, old) or _searches(pattern, old):
                made_since = (path for path in lineage(pattern) if path in self._made)
                if not any(may_hold(old, path) for path in made_since):
                    return True
        return False


def _searches(pattern: str, old: str) -> bool:
    """Two globs, or a search at any depth, may meet wherever their fixed parts do."""
    loose = "**" in pattern or (fixed_part(pattern) != pattern and fixed_part(old) != old)
    return loose and may_hold(fixed_part(pattern), fixed_part(old))
