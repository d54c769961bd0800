"""Words as the arguments that they become."""

import re
from collections.abc import Callable, Sequence

from dsh_spotter.evidence.credentials import is_credential_variable
from dsh_spotter.evidence.shell.effects import UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Findings
from dsh_spotter.evidence.shell.limits import MAX_CHARACTERS, Budget, UnreadableError
from dsh_spotter.evidence.shell.nodes import Computed, Output, Part, Statement, Text, Variable, Word
from dsh_spotter.evidence.shell.state import State

_BLANKS = re.compile(r"[ \t\n]+")


class Expander:
    def __init__(self, found: Findings, budget: Budget, output: Callable[[Statement, State], str]) -> None:
        self._found = found
        self._budget = budget
        self._output = output

    def text(self, word: Word, state: State) -> str:
        """Without splitting, as in an assignment."""
        return word if isinstance(word, str) else "".join(self._values(word, state))

    def fields(self, words: Sequence[Word], state: State) -> list[str]:
        fields: list[str] = []
        for word in words:
            if isinstance(word, str):
                fields.append(word)
            else:
                fields += self._split(word, state)
        return fields

    def _split(self, word: Sequence[Part], state: State) -> list[str]:
        fields = [""]
        quoted = False
        for part, value in zip(word, self._values(word, state), strict=True):
            splits = isinstance(part, Variable | Output) and not part.quoted
            if splits or (isinstance(part, Variable) and part.name == "@"):
                first, *rest = _BLANKS.split(UNKNOWN if "IFS" in state.variables else value)
                self._budget.spend(len(rest))
                fields[-1] += first
                fields += rest
            else:
                fields[-1] += value
                quoted = True
        return [field for field in fields if field] or ([""] if quoted else [])

    def _values(self, parts: Sequence[Part], state: State) -> list[str]:
        self._budget.spend(len(parts) // 2)
        values = [self._value(part, state) for part in parts]
        if sum(map(len, values)) > MAX_CHARACTERS:
            raise UnreadableError("too long")
        return values

    def _value(self, part: Part, state: State) -> str:
        match part:
            case Text():
                return part.text
            case Variable():
                if part.name not in state.variables and is_credential_variable(part.name):
                    self._found.add(Kind.CREDENTIALS, f"touches credentials: ${part.name}")
                return state.value(part.name)
            case Output():
                return self._output(part.script, state).rstrip("\n")
            case Computed():
                self._found.proven &= part.harmless
                self._values(part.inside, state)
                return UNKNOWN
