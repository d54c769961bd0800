"""What the agent has done, kept as events and rendered only when an advisor reads it."""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import merge
from operator import itemgetter

from dsh_spotter.core import events as ev
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.transcript import Happening, human_line, lighten, line, render

WORDS_CHARS = 120_000
"""Room for the human's words in one message. Past it the longest are cut, and none is dropped."""
_LEAST_CHARS = 300


class Backlog:
    """Positions are those of the host's log, so they mean the same after a restart."""

    def __init__(self, redactor: Redactor) -> None:
        self.latest = -1
        """Where the agent last said or did something."""
        self._redactor = redactor
        self._entries: deque[tuple[int, Happening]] = deque()
        self._words: list[tuple[int, ev.HumanSaid]] = []
        self._lost = -1
        """The position of the newest entry that was pushed out."""

    def add(self, position: int, event: Happening, keep: int) -> None:
        if isinstance(event, ev.AgentSaid | ev.CallFinished):
            self.latest = position
        self._entries.append((position, lighten(event)))
        while len(self._entries) > keep:
            self._lost = self._entries.popleft()[0]

    def add_words(self, position: int, said: ev.HumanSaid) -> None:
        self._words.append((position, said))

    def after(self, position: int) -> Iterator[Happening]:
        return (event for at, event in self._entries if at > position)

    def delta(self, since: int) -> list[str]:
        """The lines for all that came after a position, with a mark where some of it is gone."""
        cut = [(self._lost, line("spotter", omitted="older messages"))] if self._lost > since else []
        words = self._rendered([(at, said) for at, said in self._words if at > since])
        entries = [(at, render(event, self._redactor)) for at, event in self._entries if at > since]
        return [text for _, text in merge(cut, entries, words, key=itemgetter(0))]

    def recap(self, up_to: int) -> list[str]:
        """What stands in for all that came before a position: the human's words, and a mark."""
        words = self._rendered([(at, said) for at, said in self._words if at <= up_to])
        mark = [line("spotter", omitted="earlier work, which was reviewed then")] if up_to >= 0 else []
        return [text for _, text in words] + mark

    def _rendered(self, words: Sequence[tuple[int, ev.HumanSaid]]) -> list[tuple[int, str]]:
        limit = _fair_share([len(said.text) for _, said in words])
        return [(at, human_line(said, limit, self._redactor)) for at, said in words]


def _fair_share(lengths: Sequence[int]) -> int:
    """The length to which the longest texts must be cut for all of them to fit."""
    room = WORDS_CHARS
    for index, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - index)):
            return max(share, _LEAST_CHARS)
        room -= length
    return WORDS_CHARS
