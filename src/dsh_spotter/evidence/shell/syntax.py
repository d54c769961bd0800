"""tree-sitter, and checks for the places where it splits a script differently from bash."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from dsh_spotter.evidence.shell.limits import Budget, UnreadableError

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_ODD_BLANK = re.compile(rb"[\r\v\f]|\\[ \t]|\n\\")
# The grammar's scanner passes code points to C's `isdigit`, which crashes the process on a high one.
# So it is shown ASCII only, with a byte that it too takes for part of a word but not of a name.
_ASCII = bytes(range(128)) + b"\x01" * 128
_CHUNK = 512
_STEPS_A_READ = 4
_QUOTED = {'"', "string", "string_content", "raw_string", "ansi_c_string", "comment"}
_ONE_LINE = {"command", "declaration_command", "unset_command", "file_redirect", "redirected_statement"}


@cache
def _bash() -> Language:
    # Imported on first use, to keep it out of the sidecar's start-up.
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def tree(code: bytes, budget: Budget) -> Node:
    """After a syntax error tree-sitter may scan the rest again at each token, so its reading is metered."""
    from tree_sitter import Parser

    code, reads = code.translate(_ASCII), 0

    def read(offset: int, _: object) -> bytes:
        nonlocal reads
        reads += 1
        return code[offset : offset + _CHUNK] if budget.affords(reads * _STEPS_A_READ) else b""

    root = Parser(_bash()).parse(read).root_node
    budget.spend(reads * _STEPS_A_READ)
    return root


def check_blanks(root: Node, code: bytes) -> None:
    """Refuses what tree-sitter skips as a blank, but bash takes for part of a word or a command's end."""
    for found in _ODD_BLANK.finditer(code):
        kind = _around(root, found.start(), found.end()).type
        if kind in _QUOTED or (kind == "word" and found[0][0] == ord("\\")):
            continue
        if not found[0].startswith(b"\n") or kind in _ONE_LINE:
            raise UnreadableError("unusual spacing")


def confirms(root: Node, code: bytes, start: int, line_end: int) -> bool:
    """Whether a redirection stands at `start`, on a line that ends at `line_end`."""
    operator = _around(root, start, start + 1)
    if operator.type != "<" or operator.parent is None or operator.parent.type != "file_redirect":
        return False
    line = code[start:line_end]
    if b"#" in line and b"\n" in line:  # A backslash does not continue a comment.
        return False
    holder = _around(root, line_end, line_end + 1)
    return holder.start_byte <= start or holder == root


def _around(root: Node, start: int, end: int) -> Node:
    return root.descendant_for_byte_range(start, end) or root
