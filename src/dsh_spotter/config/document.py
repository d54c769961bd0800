"""The config file as text and as a YAML tree that remembers its lines and comments."""

import hashlib
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq, TaggedScalar
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

MAX_BYTES = 256 * 1024
MAX_VALUES = 50_000
"""Counted with aliases expanded."""

_FALSE_SPACE = re.compile(r"^[ -]*(?:\w+:)?[\xa0\u202f\u3000]", re.MULTILINE)

Key = Sequence[str | int]


class ConfigError(Exception):
    """The message names the file and, where there is one, the line and the key."""

    def __init__(self, message: str, fields: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.fields = fields or {}
        """What is wrong, by dotted key."""


@dataclass(slots=True)
class Document:
    path: Path
    text: str
    tree: CommentedMap

    @classmethod
    def read(cls, path: Path) -> Self:
        """A file that is not there is an empty one."""
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ConfigError(f"{path}: the file is larger than {MAX_BYTES // 1024} KB")
            return cls.parse(path, path.read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            return cls.parse(path, "")
        except UnicodeDecodeError:
            raise ConfigError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
        except OSError as error:
            raise ConfigError(f"{path}: {error.strerror}") from None

    @classmethod
    def parse(cls, path: Path, text: str) -> Self:
        try:
            tree = _yaml().load(text)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            problem = str(error.problem).removeprefix("but ")
            raise ConfigError(f"{path}:{mark.line + 1}: {problem}{_hint(text, error)}") from None
        except (YAMLError, ValueError, KeyError, RecursionError) as error:
            raise ConfigError(f"{path}: not readable as YAML: {error}") from None
        if tree is None:
            tree = CommentedMap()
        if not isinstance(tree, CommentedMap):
            raise ConfigError(
                f"{path}:1: expected sections such as `todoGuard:`, with a colon after each key"
            )
        return cls(path, text, tree)

    @property
    def revision(self) -> str:
        """Identifies the text as it was read, so that a save over a newer file can be refused."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:16]

    def values(self) -> dict[str, Any]:
        """The tree as plain data."""
        budget = iter(range(MAX_VALUES))

        def plain(node: Any) -> Any:
            if next(budget, None) is None:
                raise ConfigError(f"{self.path}: the file holds more than {MAX_VALUES:,} values")
            if isinstance(node, TaggedScalar):
                raise ConfigError(f"{self.path}: the tag {node.tag} means nothing here; write a plain value")
            if isinstance(node, dict):
                return {str(key): plain(item) for key, item in node.items()}
            if isinstance(node, list):
                return [plain(item) for item in node]
            if isinstance(node, ScalarBoolean):
                return bool(node)
            return str(node) if isinstance(node, str) else node

        try:
            return dict(plain(self.tree))
        except RecursionError:
            raise ConfigError(f"{self.path}: the file is nested too deeply") from None

    def line(self, key: Key, *, exact: bool = False) -> int | None:
        """The line of a key or, unless `exact`, of the nearest thing around it."""
        node: Any = self.tree
        line = None
        for part in key:
            in_map = isinstance(node, CommentedMap) and part in node
            in_list = isinstance(node, CommentedSeq) and isinstance(part, int) and part < len(node)
            if not (in_map or in_list):
                return None if exact else line
            if position := (node.lc.data or {}).get(part):
                line = position[0] + 1
            node = node[part]
        return None if exact and node is None else line

    def put(self, key: Sequence[str], value: Any) -> None:
        """Set one key, or remove it if the value is None. Other keys stay."""
        node: Any = self.tree
        for depth, part in enumerate(key):
            if isinstance(node, list) and part.isdecimal() and int(part) < len(node):
                index: str | int = int(part)
            elif isinstance(node, dict):
                index = part
            else:
                raise ConfigError(f"{self.path}: {'.'.join(key[:depth])} has no key {part}")
            present = isinstance(node, list) or node.get(index) is not None
            if value is None and not present:
                return
            if depth < len(key) - 1:
                if not present:
                    node[index] = CommentedMap()
                node = node[index]
            elif value is None:
                del node[index]
            else:
                node[index] = _styled(value)

    def dump(self) -> str:
        out = io.StringIO()
        _yaml().dump(self.tree, out)
        return out.getvalue()


def _styled(value: Any) -> Any:
    if not isinstance(value, str) or "\n" not in value:
        return value
    # A block that ended in a blank line would take in the blank lines below it too.
    suits_a_block = value.replace("\n", "").isprintable() and not value.endswith("\n\n")
    return LiteralScalarString(value) if suits_a_block else DoubleQuotedScalarString(value)


def _hint(text: str, error: MarkedYAMLError) -> str:
    """Names a cause that the parser's own words leave unclear."""
    if "another document" in str(error.problem):
        return " (the file is one YAML document; remove this `---`)"
    if "unknown escape" in str(error.problem):
        return " (write text with backslashes in single quotes)"
    if "'\\t'" in str(error.problem):
        return " (YAML is indented with spaces, not tabs)"
    if found := _FALSE_SPACE.search(text):
        line = text.count("\n", 0, found.end()) + 1
        return f" (line {line} has a no-break or wide space where YAML needs a plain one)"
    return ""


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
