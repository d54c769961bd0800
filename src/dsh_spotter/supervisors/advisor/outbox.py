"""The notes of one session: which wait, which were delivered, and whether another may interrupt."""

from collections import deque
from typing import Literal

from dsh_spotter.core import events as ev
from dsh_spotter.core.decisions import Note
from dsh_spotter.core.ports import Row
from dsh_spotter.supervisors.advisor.notes import Advice, Severity

Delivery = Literal["aside", "finish", "wake"]
"""With a step that happens anyway, by prolonging a turn, or by starting one."""

_REMEMBERED = 200


class Outbox:
    """A fold. Notes come and go by journal rows, and count as delivered once the agent has them."""

    def __init__(self, author: str) -> None:
        self.waiting: list[Advice] = []
        """The most severe first."""
        self.undelivered: deque[Advice] = deque(maxlen=_REMEMBERED)
        """Blockers that the user was shown in the agent's stead, this prompt."""
        self.withheld: deque[Advice] = deque(maxlen=_REMEMBERED)
        """Blockers that were quarantined, this prompt."""
        self.delivered = 0
        self.this_turn = 0
        self.turns_since_interrupt: int | None = None
        self._author = author
        self._last_turn = 0
        self._heard: deque[Advice] = deque(maxlen=_REMEMBERED)

    def on_event(self, event: ev.Event) -> None:
        match event:
            case ev.TurnStarted():
                self._last_turn, self.this_turn = self.this_turn, 0
            case ev.TurnEnded("completed") if self.turns_since_interrupt is not None:
                self.turns_since_interrupt += 1
            case ev.TurnEnded("cancelled"):
                self.waiting.clear()
            case ev.HumanSaid(is_prompt=True):
                self.undelivered = deque((a for a in self.undelivered if a in self.waiting), _REMEMBERED)
                self.withheld.clear()
            case ev.SpotterSaid(message):
                for note in message.by(self._author):
                    self._arrived(note)

    def on_record(self, row: Row) -> None:
        if row.kind not in ("advice", "dropped", "undelivered", "quarantined"):
            return
        advice = Advice(row.data["text"], Severity[row.data["severity"].upper()])
        if row.kind == "advice":
            self.waiting = sorted([*self.waiting, advice], key=lambda a: -a.severity)
        elif row.kind == "undelivered":
            self.undelivered.append(advice)
        elif row.kind == "quarantined":
            if advice.severity is Severity.BLOCKER and not advice.repeats(self.withheld):
                self.withheld.append(advice)
        elif row.data["reason"] != "repeat" and advice in self.waiting:
            self.waiting.remove(advice)

    def is_repeat(self, advice: Advice) -> bool:
        return advice.repeats(self._heard) or self.is_open(advice)

    def is_open(self, advice: Advice) -> bool:
        """Whether the point is on its way to the agent, or was shown to the user."""
        return advice.repeats((*self.waiting, *self.undelivered))

    def offer(self, delivery: Delivery) -> Note:
        """The first waiting note. It keeps its place until it is seen to arrive."""
        advice = self.waiting[0]
        return Note(advice.text, delivery, f"{self._author}:{advice.severity}")

    def _arrived(self, note: Note) -> None:
        advice = Advice(note.text, Severity[note.tag.partition(":")[2].upper()])
        if advice in self.waiting:
            self.waiting.remove(advice)
        if advice in self.undelivered:
            self.undelivered.remove(advice)
        self._heard.append(advice)
        self.delivered += 1
        # A turn that a note started goes on with the allowance of the turn that it is about.
        self.this_turn += 1 + (self._last_turn if note.kind == "wake" else 0)
        if note.kind != "aside":
            self.turns_since_interrupt = 0
