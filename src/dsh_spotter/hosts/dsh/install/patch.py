"""A `cordis.patch.yml`, edited as text: what an edit does not name keeps every byte."""

import copy
import io
import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.representer import SafeRepresenter

from dsh_spotter.hosts.dsh.launch import HostError

NO_ROWS = "[]\n"
_JS = "tag:yaml.org,2002:js"
_BOM = "\ufeff"
_COMMENT = r"(?<=\s)#.*"

Step = str | int


@dataclass(frozen=True, slots=True)
class Js:
    """A `!!js` expression, which only the host can evaluate."""

    source: str


class _Constructor(SafeConstructor):
    pass


class _Representer(SafeRepresenter):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Constructor.add_constructor(_JS, lambda _, node: Js(node.value))
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Representer.add_representer(Js, lambda out, js: out.represent_scalar(_JS, js.source, style='"'))


def read_text(path: Path) -> str | None:
    """With its line ends and byte-order mark. None if there is no such file."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise HostError(f"{path}: the file is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise HostError(f"{path}: {error.strerror}") from None


def load(text: str, source: object) -> Any:
    """YAML as dsh reads it. An error never quotes the text, which may hold a key."""
    try:
        return _yaml().load(text.removeprefix(_BOM))
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = str(error.problem).partition(" with value ")[0]
        hint = " (YAML is indented with spaces, not tabs)" if "'\\t'" in problem else ""
        raise HostError(f"{source}:{mark.line + 1}: {problem}{hint}") from None
    except (YAMLError, ValueError, RecursionError) as error:
        raise HostError(f"{source}: not readable as YAML ({type(error).__name__})") from None


@dataclass(slots=True)
class _Span:
    """Where a list item, or a key with its value, stands in the text."""

    start: int
    end: int
    flow: bool = False
    children: dict[Step, "_Span"] = field(default_factory=dict)


class Patch:
    """Removing a row that was appended gives back the text as it was."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._body = text.removeprefix(_BOM)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self.rows: list[dict[str, Any]] = load(text, path)
        if not isinstance(self.rows, list) or not all(isinstance(row, dict) for row in self.rows):
            raise HostError(f"{path}: dsh needs a list of rows here, or `[]` for none")

    @classmethod
    def read(cls, path: Path) -> Self:
        text = read_text(path)
        return cls(path, NO_ROWS if text is None else text)

    @property
    def text(self) -> str:
        return self._bom + self._body

    def source(self, index: int) -> str:
        """The row as it is written, with the comments inside it."""
        span = self._outline().children[index]
        return self._body[span.start : span.end]

    def find(self, id: str) -> list[int]:
        """The rows that override this entry, last first, so that they can be removed in a loop."""
        found = [n for n, row in enumerate(self.rows) if row.get("id") == id and "insert" not in row]
        return found[::-1]

    def entry(self, id: str) -> dict[str, Any]:
        """What this file says of an entry. As in dsh, a later row replaces a key whole."""
        merged: dict[str, Any] = {}
        for row in self.rows:
            for entry in inserted(row) or [row]:
                merged |= entry if entry.get("id") == id else {}
        return merged

    def append(self, row: dict[str, Any], comment: str) -> None:
        """The comment goes inside the row, where it stays when dsh rewrites the file."""
        body, root = self._body, self._outline()
        last = next(reversed(root.children.values()), None)
        if body[_line_start(body, root.start) : _line_end(body, root.start)] == "[]":
            start, end, text = root.start, root.end, _block(row, comment)
        elif root.flow:
            start = end = last.end if last else root.start + 1
            text = f"{', ' if last else ''}{{ # {comment}\n  {_dump(row, flow=True)[1:]}"
        else:
            start = end = _line_end(body, root.end)
            indent = " " * (root.start - _line_start(body, root.start))
            text = "\n" + textwrap.indent(_block(row, comment), indent)
        self._commit(body[:start] + text.replace("\n", self._newline) + body[end:], [*self.rows, row])

    def remove(self, *path: Step) -> None:
        """Remove a row, or a key inside one that has others beside it."""
        body, holder, rows = self._body, self._outline(), copy.deepcopy(self.rows)
        values: Any = rows
        for step in path[:-1]:
            holder, values = self._child(holder, step), values[step]
        span, siblings = self._child(holder, path[-1]), list(holder.children.values())
        del values[path[-1]]
        place = siblings.index(span)
        start, end, filling = span.start, span.end, ""
        if holder.flow and place:
            gap = body[(start := siblings[place - 1].end) : span.start]
            filling = gap.replace(",", "", 1) if "#" in gap else ""
        elif holder.flow:
            end += len(comma[0]) if (comma := re.match(r"\s*, ?", body[end:])) else 0
        elif not rows:
            start, filling = holder.start, "[]"
        elif body[_line_start(body, start) : start].strip() and isinstance(path[-1], str):
            end = siblings[place + 1].start  # The first key shares its line with the row's dash.
        else:
            start, end = _lines(body, _dash(body, start) if isinstance(path[-1], int) else start, end)
        self._commit(body[:start] + filling + body[end:], rows)

    def replace(self, *path: Step, word: str) -> None:
        """Give a key a new one-word value."""
        span, rows = self._outline(), copy.deepcopy(self.rows)
        values: Any = rows
        for step in path[:-1]:
            span, values = self._child(span, step), values[step]
        span, values[path[-1]] = self._child(span, path[-1]), word
        self._commit(f"{self._body[: span.start]}{path[-1]}: {word}{self._body[span.end :]}", rows)

    def uncomment(self, index: int, comment: str) -> None:
        span, bare = self._outline().children[index], re.compile(rf" *# {re.escape(comment)}")
        self._commit(self._body[: span.start] + bare.sub("", self._body[span.start :], count=1), self.rows)

    def _commit(self, body: str, expected: list[dict[str, Any]]) -> None:
        # Anchors and the like can tie distant rows together. Such a file is refused, never damaged.
        try:
            intact = load(body, self.path) == expected
        except HostError:
            intact = False
        if not intact:
            raise self._too_tangled()
        self._body, self.rows = body, expected

    def _child(self, span: _Span, step: Step) -> _Span:
        if step not in span.children:
            raise self._too_tangled()
        return span.children[step]

    def _too_tangled(self) -> HostError:
        return HostError(f"{self.path} cannot be edited safely. Write its rows as a list without anchors.")

    def _outline(self) -> _Span:
        stream = iter(_yaml().parse(self._body))

        def read(event: Any) -> _Span:
            start, end = event.start_mark.index, event.end_mark.index
            span = _Span(start, start + len(self._body[start:end].rstrip()))
            if not isinstance(event, events.CollectionStartEvent):
                return span
            span.flow = bool(event.flow_style)
            while not isinstance(inner := next(stream), events.CollectionEndEvent):
                key: Step = len(span.children)
                if isinstance(event, events.MappingStartEvent):
                    key, label, child = getattr(inner, "value", ""), read(inner), read(next(stream))
                    if child.start == child.end:  # The parser puts a missing value at the next token.
                        child.end = self._body.find(":", label.end, child.end) + 1 or label.end
                    child.start = label.start
                else:
                    child = read(inner)
                span.children[key], span.end = child, child.end
            if span.flow:
                span.end = inner.end_mark.index
            return span

        root = read(next(event for event in stream if isinstance(event, events.NodeEvent)))
        if not root.flow:
            root.start = _dash(self._body, root.children[0].start)
        return root


def inserted(row: dict[str, Any]) -> list[dict[str, Any]]:
    entries = row.get("insert")
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _yaml() -> YAML:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor, yaml.Representer = _Constructor, _Representer
    yaml.width = 1 << 20
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    return yaml


def _dump(value: Any, *, flow: bool) -> str:
    yaml, out = _yaml(), io.StringIO()
    yaml.default_flow_style = flow
    yaml.dump(value, out)
    return out.getvalue().rstrip()


def _block(row: dict[str, Any], comment: str) -> str:
    return _dump([row], flow=False).replace("\n", f" # {comment}\n", 1)


def _dash(text: str, item: int) -> int:
    return re.sub(_COMMENT, lambda found: " " * len(found[0]), text[:item]).rindex("-")


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _line_end(text: str, index: int) -> int:
    return index + len(re.split("[\r\n]", text[index:], maxsplit=1)[0])


def _lines(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole lines around a span, with one line break."""
    start, end = _line_start(text, start), _line_end(text, end)
    if start:
        return len(text[: start - 1].removesuffix("\r")), end
    return 0, text.index("\n", end) + 1
