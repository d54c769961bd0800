"""The patterns, looked for in a short window of recent calls.

One idea underlies them: doing a thing again is reasonable if something has changed since. So a call
is compared only with those made after the latest wait or new change. A change that was already
made within the window, with the same result, is not new, and excuses nothing.
"""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from dsh_spotter.core.events import Call, Result, ToolKind
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.stuck.attempt import Attempt, Effect, summarise
from dsh_spotter.evidence.text import clip, defang, one_line, printable

WINDOW = 24
REPEATS = 3
_ALIKE = 0.5
"""Two failing calls are near-identical if this share of all their words is in both."""
_VARIANTS = 3
_LONGEST_CYCLE = 6
_QUOTE_CHARS = 120
_REDACTED_CHARS = 2_000
_OUR_DENIAL = re.compile(r"(?:Error: )?\[(?:todo-guard|auto-review[a-z-]*|team|spotter)\] ")


@dataclass(frozen=True, slots=True)
class Stuck:
    pattern: str
    """`undo`, `cycle`, `repeat` or `same-error`."""
    evidence: str
    """One plain sentence."""


class StuckDetector:
    """Give it the session's redactor, so that what the evidence quotes is redacted before it is cut."""

    def __init__(self, redactor: Redactor | None = None, repeats: int = REPEATS) -> None:
        self.repeats = repeats
        """How often the same call may give the same result. Weaker signs need more."""
        self._redactor = redactor
        self._recent: deque[Attempt] = deque(maxlen=WINDOW)
        self._news: deque[Effect] = deque(maxlen=WINDOW)
        """For each recent call, whether things may be different after it."""

    def see(self, call: Call, result: Result) -> Stuck | None:
        """Take the next finished call, and say what pattern it completes."""
        # A program is judged by the calls that it makes.
        if call.kind in (ToolKind.TODO, ToolKind.PROGRAM):
            return None
        # A denial has told the agent what to do instead, and the retry that it asks for is no loop.
        if result.is_error and _OUR_DENIAL.match(result.text):
            return None
        latest = summarise(call, result)
        again = any(_same(latest, old) for old in self._recent)
        self._recent.append(latest)
        self._news.append(Effect.SURE if latest.waits else Effect.NONE if again else latest.effect)
        if latest.waits or latest.polls:
            return None
        return self._undo(call, latest) or self._repeat(call, latest) or self._same_error(call, latest)

    def _undo(self, call: Call, latest: Attempt) -> Stuck | None:
        if latest.discards:
            times = sum(old.call == latest.call for old in self._recent)
            evidence = "Edits were thrown away with {} {} times."
        else:
            times = self._reversals(latest)
            evidence = "Edits to {} undid each other {} times."
        return (
            Stuck("undo", evidence.format(self._quote(call.subject), times))
            if times >= self.repeats
            else None
        )

    def _repeat(self, call: Call, latest: Attempt) -> Stuck | None:
        # Running something again after a step of unknown effect is a fair check. Reading it again is not.
        runs = call.kind in (ToolKind.SHELL, ToolKind.OTHER)
        same = self._since(Effect.MAYBE if runs else Effect.SURE, lambda old: _same(old, latest))
        if len(same) < self.repeats + latest.silent:
            return None
        if length := self._cycle():
            rounds = f"{self.repeats} times over with the same results"
            return Stuck("cycle", f"The same {length} calls, ending with {self._name(call)}, ran {rounds}.")
        return Stuck("repeat", f"The call {self._name(call)} gave {self._ending(latest)} {len(same)} times.")

    def _same_error(self, call: Call, latest: Attempt) -> Stuck | None:
        if not latest.error:
            return None
        alike = self._since(Effect.SURE, lambda old: _fail_alike(old, latest))
        # One or two commands run again and again are reruns, which `_repeat` has judged.
        if len(alike) <= self.repeats or len({old.call for old in alike}) < _VARIANTS:
            return None
        attempts = f"{len(alike)} near-identical attempts, the latest {self._name(call)},"
        return Stuck("same-error", f"{attempts} gave {self._ending(latest)}.")

    def _since(self, change: Effect, matches: Callable[[Attempt], bool]) -> list[Attempt]:
        """The matching calls, back to the latest other call with that much of an effect."""
        found = []
        for old, news in zip(reversed(self._recent), reversed(self._news), strict=True):
            if matches(old):
                found.append(old)
            elif news >= change:
                break
        return found

    def _cycle(self) -> int | None:
        """The length of the round of different calls that the window ends in."""
        steps = [(old.call, old.result) for old in self._recent]
        for length in range(2, _LONGEST_CYCLE + 1):
            last = steps[-length:]
            if len(set(last)) > 1 and steps[-length * self.repeats :] == last * self.repeats:
                return length
        return None

    def _reversals(self, latest: Attempt) -> int:
        """If this edit goes back to an earlier text, how many have done so in that place."""
        if (edit := latest.edit) is None:
            return 0
        edits = [old.edit for old in self._recent if old.edit and old.edit.path == edit.path]
        if edit.old is None:
            texts = [old.new for old in edits if old.old is None]
        else:
            edits = [old for old in edits if {old.old, old.new} == {edit.old, edit.new}]
            texts = [edits[0].old or 0, *(old.new for old in edits)]
        back = [text in texts[:at] and text != texts[at - 1] for at, text in enumerate(texts)]
        return sum(back) if back[-1] else 0

    def _ending(self, latest: Attempt) -> str:
        return f"the same error ({self._quote(latest.error)})" if latest.error else "the same result"

    def _name(self, call: Call) -> str:
        return self._quote(call.command or f"{call.tool} {call.subject}")

    def _quote(self, text: str) -> str:
        text = text[:_REDACTED_CHARS]
        text = self._redactor.text(text) if self._redactor else text
        return "`" + clip(defang(printable(one_line(text))), _QUOTE_CHARS).replace("`", "'") + "`"


def _same(one: Attempt, other: Attempt) -> bool:
    return one.call == other.call and one.result == other.result


def _fail_alike(one: Attempt, other: Attempt) -> bool:
    return one.failure == other.failure and len(one.words & other.words) >= _ALIKE * len(
        one.words | other.words
    )
