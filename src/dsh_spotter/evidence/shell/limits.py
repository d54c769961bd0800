"""Bounds on the work that one command can cause. Past any of them it counts as unreadable."""

MAX_CHARACTERS = 2_000_000
MAX_CODE_BYTES = 64_000
"""Of everything that is parsed, which here-documents are not."""
MAX_PIPES = 500
MAX_BRACKETS = 4_000
"""tree-sitter takes quadratic time over a pipeline, and over stray closing brackets."""
MAX_DEPTH = 40
MAX_STEPS = 20_000
MAX_EFFECTS = 1_000


class UnreadableError(Exception):
    """The message completes "cannot be read: "."""


class Budget:
    """Shared by a command and every script inside it. Enter it to go one level deeper."""

    def __init__(self) -> None:
        self._steps = self._code = self._depth = 0

    def affords(self, steps: int) -> bool:
        return self._steps + steps <= MAX_STEPS

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise UnreadableError("too many steps")

    def parse(self, code: bytes) -> None:
        self.spend(10)
        self._code += len(code)
        if self._code > MAX_CODE_BYTES or code.count(b"|") > MAX_PIPES or code.count(b")") > MAX_BRACKETS:
            raise UnreadableError("too long")

    def __enter__(self) -> None:
        if self._depth == MAX_DEPTH:
            raise UnreadableError("nested too deeply")
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
