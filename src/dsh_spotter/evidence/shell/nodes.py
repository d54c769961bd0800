"""The part of bash's grammar that the analysis knows."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass(slots=True)
class Text:
    text: str
    quoted: bool = True


@dataclass(slots=True)
class Variable:
    name: str
    quoted: bool = True


@dataclass(slots=True)
class Output:
    """`$(…)` or backticks."""

    script: "Statement"
    quoted: bool = True


@dataclass(slots=True)
class Computed:
    """Any other expansion. Its value is unknown, but the substitutions inside it still run."""

    inside: Sequence["Part"] = ()
    harmless: bool = True
    """False where bash may evaluate a variable's value as code, as arithmetic does."""


Part = Text | Variable | Output | Computed
Word = str | Sequence[Part]
"""A plain string where nothing needs expanding."""


@dataclass(slots=True)
class Redirect:
    operator: str
    """`<<<` for a here-document too, whose body is then the word."""
    word: Word
    descriptor: str = ""


@dataclass(slots=True)
class Command:
    words: list[Word] = field(default_factory=list)
    assignments: list[tuple[str, Word]] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)


@dataclass(slots=True)
class Block:
    statements: Sequence["Statement"]
    subshell: bool = False
    redirects: list[Redirect] = field(default_factory=list)


@dataclass(slots=True)
class Pipeline:
    stages: Sequence["Statement"]
    negated: bool = False


@dataclass(slots=True)
class Chain:
    """Statements joined by `&&` and `||`."""

    first: "Statement"
    rest: Sequence[tuple[str, "Statement"]]


@dataclass(slots=True)
class Choice:
    """`if` or `case`, as pairs of a test and a body."""

    arms: Sequence[tuple["Statement", "Statement"]]


@dataclass(slots=True)
class Loop:
    body: "Statement"
    variable: str | None = None
    values: Sequence[Word] = ()


@dataclass(slots=True)
class Function:
    name: str
    body: "Statement"


Statement = Command | Block | Pipeline | Chain | Choice | Loop | Function
