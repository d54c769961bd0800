"""What the human controls: the switch, the denials, and one-time approvals of them.

A top-level session keeps one ledger for itself and its children. It is a fold over journal rows.
"""

from collections import Counter
from dataclasses import dataclass

from dsh_spotter.core.ports import Row

MAX_DENIALS = 200


@dataclass(slots=True)
class Denial:
    identity: str
    call: str
    tool: str
    subject: str
    reason: str
    binding: bool
    """No approve can lift it."""
    remembered: bool
    """The same call is refused again without a review."""
    approved_until: float = 0


class Ledger:
    def __init__(self) -> None:
        self.switched: bool | None = None
        self.counts: Counter[str] = Counter()
        self.tokens = 0
        self.failure: str | None = None
        """Why the latest review failed, until one succeeds."""
        self.unannounced: Denial | None = None
        """An approval that the agent has not heard of."""
        self._denials: dict[str, Denial] = {}

    @property
    def denials(self) -> list[Denial]:
        """The latest first."""
        return list(reversed(self._denials.values()))

    def find(self, identity: str) -> Denial | None:
        return self._denials.get(identity)

    def human_spoke(self) -> None:
        for denial in self._denials.values():
            denial.remembered = False

    def fold(self, row: Row) -> None:
        data = row.data
        self.counts[f"route {data['route']}" if row.kind == "route" else row.kind] += 1
        match row.kind:
            case "switch":
                self.switched = data["on"]
            case "usage":
                self.tokens += data["tokens"]
            case "verdict":
                self.failure = None
            case "failure":
                self.failure = data["cause"]
            case "deny" | "refuse" if "identity" in data:
                self._add(row)
            case "approve" if denial := self.find(data["identity"]):
                denial.approved_until, denial.remembered = data["until"], False
                self.unannounced = denial
            case "route" if data["route"] == "approved":
                self._denials.pop(data["identity"], None)
                self.unannounced = None
            case "note":
                self.unannounced = None

    def _add(self, row: Row) -> None:
        data = row.data
        self.counts["denied"] += row.kind == "deny"
        earlier = self._denials.pop(data["identity"], None)
        # A refusal from memory repeats the first denial, whose reason is the one to keep.
        reason = (
            earlier.reason if earlier and data["basis"] == "remembered" else data.get("why", data["reason"])
        )
        self._denials[data["identity"]] = Denial(
            data["identity"],
            row.call or "",
            data["tool"],
            data["subject"],
            reason,
            binding=data["basis"] == "policy",
            remembered=row.kind == "deny" and data["basis"] in ("verdict", "remembered"),
        )
        if len(self._denials) > MAX_DENIALS:
            del self._denials[next(iter(self._denials))]
