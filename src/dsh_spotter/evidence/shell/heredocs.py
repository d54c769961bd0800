"""Takes here-documents out of a script before it is parsed.

tree-sitter ends one at any line that merely starts with the delimiter, misses backticks in it, and
fails on what may follow it on its first line. So each becomes a plain `<H`, and the parse then has
to confirm that a redirection stands there.
"""

import re
from collections.abc import Container
from typing import NamedTuple

from dsh_spotter.evidence.shell.limits import Budget, UnreadableError

_OPENER = re.compile(
    rb"""(?<!<)<<(-?)[ \t]*(?:'([^'\n]{1,80})'|"([^"\\\n]{1,80})"|(\\?)([\w.!@%+:-]{1,80}))"""
    rb"(?=[ \t\n;&|<>)])"
)
_LINE_END = re.compile(rb"(?<!\\)\n")


class Heredoc(NamedTuple):
    body: str
    expands: bool
    origin: int
    """Where its `<<` was in the script."""
    line_end: int
    """The newline, in the shortened script, that the body followed."""


def extract(script: bytes, ignore: Container[int], budget: Budget) -> tuple[bytes, dict[int, Heredoc]]:
    """The shortened script, and its here-documents by the offset of their `<`."""
    code = bytearray()
    found: dict[int, Heredoc] = {}
    done = 0
    while (first := _OPENER.search(script, done)) and (newline := _LINE_END.search(script, first.end())):
        body_start = newline.end()
        on_this_line = []
        for opener in _OPENER.finditer(script, first.start(), newline.end()):
            budget.spend(10)
            if opener.start() in ignore:
                continue
            delimiter = opener[2] or opener[3] or opener[5]
            end = _closing_line(script, body_start, delimiter, bool(opener[1]), budget)
            if end is None:
                continue
            body, expands = script[body_start : end[0]], opener[4] == b""
            if expands and _joins_into(body, delimiter):
                raise UnreadableError("a here-document whose end is unclear")
            if opener[1]:
                body = re.sub(rb"(?m)^\t+", b"", body)
            code += script[done : opener.start()]
            on_this_line.append((len(code), body.decode(), expands, opener.start()))
            code += b"<H"
            done, body_start = opener.end(), end[1]
        code += script[done : newline.end()]
        done = body_start
        for offset, text, expands, origin in on_this_line:
            found[offset] = Heredoc(text, expands, origin, len(code) - 1)
    return bytes(code) + script[done:], found


def _closing_line(
    script: bytes, start: int, delimiter: bytes, indented: bool, budget: Budget
) -> tuple[int, int] | None:
    tabs = rb"\t*" if indented else b""
    line = re.compile(rb"\n%b%b(?:\n|\Z)" % (tabs, re.escape(delimiter))).search(script, start - 1)
    budget.spend(((line.end() if line else len(script)) - start) // 2000)
    return (line.start() + 1, line.end()) if line else None


def _joins_into(body: bytes, delimiter: bytes) -> bool:
    """Bash joins continued lines before it looks for the delimiter."""
    if b"\\\n" not in body:
        return False
    lines = body.replace(b"\\\n", b"").split(b"\n")
    return body.endswith(b"\\\n") or any(line.lstrip(b"\t") == delimiter for line in lines)
