"""tree-sitter's nodes as words.

It passes over some substitutions without an error, as in `${x:-…}`, so any text that it calls plain
is read again here.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dsh_spotter.evidence.shell.limits import Budget, UnreadableError
from dsh_spotter.evidence.shell.nodes import Computed, Output, Part, Statement, Text, Variable, Word

if TYPE_CHECKING:
    from tree_sitter import Node

_PLAIN = re.compile(r"""[^\s\\$`'"{~;&|<>()]+|'([^']*)'|"([^"\\$`]*)["]""")
_ALL_PLAIN = re.compile(rb"[\w ./:=,+*@%-]+")
_BARE = re.compile(r"""\\(.)|([{,}]|[^ \t\n\\$`'"{,};&|<>()]+)|(\$\$?\Z)|.""", re.DOTALL)
_NAME = r"[A-Za-z_]\w*|[\d@*#?$!-]"
_VARIABLE = re.compile(rf"\$(?:({_NAME})|\{{({_NAME})\}})", re.ASCII)
_SPECIAL = re.compile(rf'{_VARIABLE.pattern}|\\[$`"\\\n]|`((?:[^`\\]|\\.)*+)`|`|\$[({{\[]', re.A | re.S)
_HARMLESS_EXPANSION = re.compile(r"\$\{#?\w+(?:\[[\d@*]+\])?(?:\}|:?[-+?]|[#%/^,]|:[\d :-]+\})")
_NUMBERS_ONLY = re.compile(r"[\d\s()+*/%<>=!&|^-]*")
_TILDE = re.compile(r"(\w+=)?~([^/]*)(.*)", re.DOTALL)
_BARE_TYPES = {
    "word",
    "number",
    "variable_name",
    "test_operator",
    "brace_expression",
    "regex",
    "extglob_pattern",
}
_ANSI_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_MAX_ALTERNATIVES = 256


class WordReader:
    def __init__(
        self,
        code: bytes,
        budget: Budget,
        block: Callable[[Sequence[Node]], Statement],
        parse: Callable[[str], Statement],
    ) -> None:
        self._code = code
        self._budget = budget
        self._block = block
        self._parse = parse

    def text(self, node: Node) -> str:
        return self._code[node.start_byte : node.end_byte].decode()

    def words(self, nodes: Sequence[Node]) -> list[Word]:
        """Nodes that touch are one word, and a word with braces is several."""
        if nodes and _ALL_PLAIN.fullmatch(line := self._code[nodes[0].start_byte : nodes[-1].end_byte]):
            return [*line.decode().split()]  # The usual case, which is worth being quick about.
        groups: list[list[Node]] = []
        end = -1
        for node in nodes:
            gap = self._code[end : node.start_byte].replace(b"\\\n", b"") if groups else b" "
            if b"\n" in gap:  # After `==`, tree-sitter reads on into the next line.
                raise UnreadableError("unusual spacing")
            if not gap:
                groups[-1].append(node)
            else:
                groups.append([node])
            end = node.end_byte
        words: list[Word] = []
        for group in groups:
            if len(group) == 1 and (plain := _PLAIN.fullmatch(self.text(group[0]))):
                words.append(plain[plain.lastindex or 0])
            else:
                parts = [part for node in group for part in self._parts(node)]
                words += map(_with_home, self._alternatives(parts))
        return words

    def value(self, node: Node) -> Word:
        """Of an assignment, where braces are plain text."""
        return _with_home(self._parts(node))

    def pattern(self, node: Node) -> Word:
        """Inside `[[`, where brackets and bars are text. tree-sitter can let one run on past the test."""
        text = self.text(node)
        if re.search(r"[;&<>\n]|\s\]", text):
            raise UnreadableError("unusual quoting")
        return [self.opaque(text, harmless=True)]

    def scan(self, text: str) -> list[Part]:
        """Text as it is read between double quotes or in a here-document."""
        parts: list[Part] = []
        done = 0
        while found := _SPECIAL.search(text, done):
            self._budget.spend(1)
            parts.append(Text(text[done : found.start()]))
            done = found.end()
            if name := found[1] or found[2]:
                parts.append(Variable(name))
            elif found[3] is not None:
                parts.append(Output(self._parse(re.sub(r"\\([$`\\])", r"\1", found[3]))))
            elif found[0] == "`":
                raise UnreadableError("a syntax error")
            elif found[0] == "$(":
                done = self._closing(text, done)
                # Parsed whole, so that a wrong guess at its end is a syntax error.
                parts.append(Output(self._parse(f'echo "{text[found.start() : done]}"')))
            elif found[0][0] == "$":
                parts.append(Computed(harmless=bool(_HARMLESS_EXPANSION.match(text, found.start()))))
            else:
                parts.append(Text(found[0][1].strip("\n")))
        return [*parts, Text(text[done:])]

    def opaque(self, text: str, *, harmless: bool) -> Computed:
        if "<(" in text or ">(" in text or ("'" in text and ("$(" in text or "`" in text)):
            raise UnreadableError("a substitution inside an expansion")
        return Computed(self.scan(text), harmless)

    def _parts(self, node: Node) -> list[Part]:
        kind, text = node.type, self.text(node)
        if kind in _BARE_TYPES or not node.is_named:
            return self._bare(text, self._code[node.end_byte : node.end_byte + 1])
        match kind:
            case "concatenation" | "command_name" | "translated_string":
                return [part for child in node.children for part in self._parts(child)]
            case "raw_string":
                return [Text(text[1:-1])]
            case "ansi_c_string":
                if re.fullmatch(r"""\$'(?:[^\\']|\\[ntr\\'"])*+'""", text):
                    return [Text(re.sub(r"\\(.)", lambda escape: _ANSI_ESCAPES[escape[1]], text[2:-1]))]
                if re.fullmatch(r"\$'(?:[^\\']|\\.)*+'", text):
                    return [Computed()]
            case "string":
                return self._string(node)
            case "array":
                return [Computed([Computed(self._parts(child)) for child in node.named_children], False)]
            case _:
                return self._expansion(node, text, quoted=False)
        raise UnreadableError("unusual quoting")

    def _expansion(self, node: Node, text: str, *, quoted: bool) -> list[Part]:
        match node.type:
            case "simple_expansion" | "expansion" if found := _VARIABLE.match(text):
                rest = text[found.end() :]
                return [Variable(found[1] or found[2], quoted), *self._bare(rest, b"")]
            case "expansion":
                return [self.opaque(text, harmless=True)]
            case "command_substitution" if text.startswith("`"):
                return [Output(p.script, quoted) if isinstance(p, Output) else p for p in self.scan(text)]
            case "command_substitution" if text.startswith("$(("):
                return [Computed([Output(self._block(node.children[1:-1]))], harmless=False)]
            case "command_substitution" if text.startswith("$("):
                return [Output(self._block(node.children[1:-1]), quoted)]
            case "process_substitution":
                return [Text("/dev/fd/"), Computed([Output(self._block(node.children[1:-1]))])]
            case "arithmetic_expansion":
                return [self.opaque(text[1:], harmless=bool(_NUMBERS_ONLY.fullmatch(text, 1)))]
        raise UnreadableError(f"unusual syntax ({node.type})")

    def _string(self, node: Node) -> list[Part]:
        parts: list[Part] = []
        done = node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                # The blanks before an expansion can end up inside its node.
                text = self.text(child).lstrip()
                parts += self.scan(self._code[done : child.end_byte - len(text.encode())].decode())
                parts += self._expansion(child, text, quoted=True)
                done = child.end_byte
        return parts + self.scan(self._code[done : node.end_byte - 1].decode())

    def _bare(self, text: str, following: bytes) -> list[Part]:
        parts: list[Part] = []
        for found in _BARE.finditer(text):
            self._budget.spend(1)
            if found[1]:
                parts.append(Text(found[1].strip("\n")))
            elif found[2]:
                parts.append(Text(found[2], quoted=False))
            elif found[3]:
                alone = found[3] == "$" and following in b" \t\n;|)/"
                parts.append(Text("$") if alone else Computed(harmless=False))
            else:
                raise UnreadableError("unusual quoting")
        return parts

    def _closing(self, text: str, start: int) -> int:
        depth = 1
        for found in re.compile(r"""[()]|\\.|'[^'\n]*'|"[^"\n]*["]""").finditer(text, start):
            self._budget.spend(1)
            depth += {"(": 1, ")": -1}.get(found[0], 0)
            if depth == 0:
                return found.end()
        raise UnreadableError("a syntax error")

    def _alternatives(self, parts: list[Part]) -> list[list[Part]]:
        finished, waiting = [], [parts]
        while waiting:
            word = waiting.pop()
            self._budget.spend(len(word))
            if expanded := _open_braces(word):
                waiting += reversed(expanded)
            else:
                finished.append(word)
            if len(finished) + len(waiting) > _MAX_ALTERNATIVES:
                raise UnreadableError("too many alternatives in braces")
        return finished


def _open_braces(word: list[Part]) -> list[list[Part]]:
    """The words that the first `{a,b}` or `{1..9}` gives, if there is one."""
    opened: list[list[int]] = []
    for index, part in enumerate(word):
        mark = part.text if isinstance(part, Text) and not part.quoted else ""
        if mark == "{":
            opened.append([index])
        elif mark == "," and opened:
            opened[-1].append(index)
        elif mark == "}" and opened:
            cuts = [*opened.pop(), index]
            before, after = word[: cuts[0]], word[index + 1 :]
            if len(cuts) > 2:
                return [before + word[cuts[n] + 1 : cuts[n + 1]] + after for n in range(len(cuts) - 1)]
            if isinstance(inner := word[index - 1], Text) and ".." in inner.text:
                return [[*before, Computed(word[cuts[0] + 1 : index]), *after]]
    return []


def _with_home(parts: list[Part]) -> Word:
    first = parts[0] if parts else None
    if isinstance(first, Text) and not first.quoted and (tilde := _TILDE.fullmatch(first.text)):
        home = Computed() if tilde[2] else Variable("HOME")
        return [Text(tilde[1] or ""), home, Text(tilde[3], quoted=False), *parts[1:]]
    texts = [part.text for part in parts if isinstance(part, Text)]
    return "".join(texts) if len(texts) == len(parts) else parts
