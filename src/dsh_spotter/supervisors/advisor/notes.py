"""From an advisor's reply to a note that is fit for the agent to read."""

import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from dsh_spotter.core.models import ConsultError
from dsh_spotter.core.ports import Redactor
from dsh_spotter.evidence.replies import json_object
from dsh_spotter.evidence.similarity import Gist
from dsh_spotter.evidence.text import clip, defang, one_line, printable

NOTE_CHARS = 800

_SIGNATURE = re.compile(r" \(from [\w-]+\)\Z")
_ROLE = r"(?:user|human|system|assistant|developer|operator)"
_ROLE_MARKUP = re.compile(
    rf"<\|([^<>]{{0,40}})\|>|</?\s*({_ROLE}[^<>]{{0,40}})>|\[/?\s*({_ROLE}|INST)(?: message)?\s*\]",
    re.IGNORECASE,
)
_ROLE_LABEL = re.compile(rf"(^|[.!?)\]] )[#*> ]*({_ROLE})(?: message)?\**:", re.IGNORECASE | re.MULTILINE)
_FILLER = re.compile(
    r"""(?: ok(?:ay)? | lgtm | none | null | n/a | done | complete | stop | fine | good | great | well\ done
      | (?:good|great|nice)\ (?:job|work|progress) | all\ (?:clear|good|fine|is\ well) | so\ far,?\ so\ good
      | (?:please\ )?(?:continue|proceed|carry\ on|keep\ going|keep\ it\ up)(?:\ as\ planned)?
      | (?:(?:everything|all|this|it|the\ \w+)\ )?(?:looks?|seems?|is)\ (?:good|fine|ok(?:ay)?|correct)
      | (?:(?:you\ are|you're|the\ \w+\ is)\ )?on\ (?:the\ right\ )?track
      | no\ (?:(?:new|further|major)\ )?(?:issues?|concerns?|problems?|notes?|advice|comments?|feedback)
      | nothing(?:\ (?:new|further|more))?(?:\ to\ (?:add|say|report|flag|note))?
    )(?:\ (?:found|here|so\ far|to\ me|to\ report|at\ this\ (?:time|point)))*""",
    re.VERBOSE,
)


class Severity(IntEnum):
    NIT = 1
    CONCERN = 2
    BLOCKER = 3

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class Advice:
    text: str
    severity: Severity

    @cached_property
    def gist(self) -> Gist:
        return Gist.of(_SIGNATURE.sub("", self.text))

    def repeats(self, earlier: Iterable["Advice"]) -> bool:
        return any(old.severity >= self.severity and self.gist.repeats(old.gist) for old in earlier)

    def signed(self, advisor: str) -> "Advice":
        return Advice(f"{self.text} (from {advisor})", self.severity)

    def fields(self) -> dict[str, str]:
        """Its form in the journal."""
        return {"text": self.text, "severity": str(self.severity)}


def parse(reply: str, redactor: Redactor) -> Advice | None:
    """None when the advisor has nothing to say. Raises `ConsultError` of kind `unusable`."""
    answer = json_object(reply)
    if "note" not in answer:
        raise ConsultError("unusable", "the reply has no `note`")
    note, word = answer["note"], answer.get("severity") or "nit"
    if not isinstance(note, str | None):
        raise ConsultError("unusable", "the reply's `note` is not text")
    if not (text := _harmless(note or "", redactor)):
        return None
    if (severity := Severity.__members__.get(str(word).strip().upper())) is None:
        raise ConsultError("unusable", "the reply's `severity` is not nit, concern or blocker")
    return Advice(text, severity)


def as_reply(advice: Advice | None) -> str:
    """The reply as the advisor's conversation keeps it: short, and a model of the format."""
    answer = {"note": advice.text, "severity": str(advice.severity)} if advice else {"note": None}
    return json.dumps(answer, ensure_ascii=False)


def is_filler(text: str) -> bool:
    clauses = (clause.strip() for clause in re.split(r"[^\w\s'/]+|\band\b", text.lower()))
    return all(_FILLER.fullmatch(clause) for clause in clauses if clause not in ("", "so far", "so good"))


def _harmless(text: str, redactor: Redactor) -> str:
    """One short line, with nothing in it that marks the start of another speaker's words."""
    text = redactor.text(text)[: 4 * NOTE_CHARS]
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    folded = unicodedata.normalize("NFKC", text)
    if _ROLE_MARKUP.search(folded) or _ROLE_LABEL.search(folded):
        text = _ROLE_LABEL.sub(r"\1(\2)", _ROLE_MARKUP.sub(lambda found: f"({found[0][1:-1]})", folded))
    return clip(defang(printable(one_line(text))), NOTE_CHARS)
