"""Whether two short remarks make the same point, however they are worded."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Self

_FUNCTION_WORDS = """
    a about actually after again agent all already also although an and any are as at be because been
    before being but by can could despite did do does even for from had has have here however if in into is
    it its just may more must need needs no not now of on once only or please really s should since so
    still t than that the their them then there these they this those though time times to was were what
    when which while why will with would yet you your
"""
_SYNONYMS = {
    "claim": "say said state report assert announce declare tell told",
    "fail": "failure broke broken error red",
    "pass": "green succeed success successful",
    "repeat": "repeatedly rerun reran retry loop circle keep same identical",
    "run": "ran execute",
    "change": "edit modify alter touch",
    "remove": "delete drop",
    "test": "suite pytest",
    "user": "human",
    "last": "latest recent",
    "verify": "check confirm",
    "ask": "request instruct instruction",
}
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]+|[^\W\d_{_UNSPACED}]+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_NAME = re.compile(r"[a-z0-9]\w+(?:[./]\w{2,})+|\w\.[a-z]{2,}|[a-z0-9]+_\w+", re.ASCII)
_NUMBERED = re.compile(r"\b(?:requirement|item|task|point|criterion|section) #?\d+")
_SWAPPED_WORDS = 2
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s|y|ie[sd])\Z")


def _stem(word: str) -> str:
    return re.sub(r"(.)\1\Z", r"\1", _SUFFIX.sub("", word))


_IGNORED = frozenset(_FUNCTION_WORDS.split())
_CANONICAL = {_stem(word): _stem(head) for head, words in _SYNONYMS.items() for word in words.split()}


@dataclass(frozen=True, slots=True)
class Gist:
    """A remark less its grammar and its numbers: "attempt 5" says nothing that "attempt 4" did not."""

    terms: frozenset[str]
    names: frozenset[str]
    """The files and identifiers that it is about."""
    wording: tuple[str, ...]
    """The terms in their order, with a blank for each function word."""

    @classmethod
    def of(cls, text: str) -> Self:
        text = unicodedata.normalize("NFKC", text).casefold()
        wording: list[str] = []
        for word in _WORD.findall(text):
            if _IS_UNSPACED.match(word):
                # These scripts do not mark where words end, so pairs of characters stand in for them.
                wording.extend(word[start : start + 2] for start in range(max(1, len(word) - 1)))
            else:
                wording.append("" if word in _IGNORED else _CANONICAL.get(stem := _stem(word), stem))
        names = [name.rpartition("/")[2] for name in _NAME.findall(text)] + _NUMBERED.findall(text)
        return cls(frozenset(wording) - {""}, frozenset(names), tuple(wording))

    def repeats(self, earlier: "Gist") -> bool:
        # The same complaint about another file is a new point.
        if (self.names - earlier.names and earlier.names - self.names) or self._swaps_a_term_of(earlier):
            return False
        shared = len(self.terms & earlier.terms)
        fewer, more = sorted((len(self.terms), len(earlier.terms)))
        return self.terms == earlier.terms or (shared >= max(2, 0.7 * fewer) and shared >= 0.4 * more)

    def _swaps_a_term_of(self, other: "Gist") -> bool:
        """Whether it is the same sentence about something else: the changelog, and not the README."""
        if len(self.wording) != len(other.wording):
            return False
        swaps = [(mine, its) for mine, its in zip(self.wording, other.wording, strict=True) if mine != its]
        new = any(mine and its and mine not in other.terms for mine, its in swaps)
        return new and len(swaps) <= _SWAPPED_WORDS
