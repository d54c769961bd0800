"""Comments on lines of their own, kept apart from the tree while it is edited.

The YAML library stores such a comment with the value above it, and so drops it with that value.
People write it about what is below.
"""

import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

Place = tuple[str | int, ...]
Comments = list[tuple[Place, list[str]]]
"""Every entry of the file in order, with the lines above it. The end of the file comes last, as `()`."""

_NO_CONTENT = re.compile(r"%.*|(?:---)?\s*(?:(?<!\S)#.*)?")


def lift(text: str) -> tuple[str, Comments]:
    starts, scalars = _layout(text)
    entries = set(starts.values())
    kept: list[str] = []
    above: dict[int, list[str]] = {}
    run: list[str] = []
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else ()):
        if number not in scalars and _NO_CONTENT.fullmatch(line):
            run.append(line)
        else:
            kept.append(line)
            if number in entries:
                above[number], run = run, []
    comments = [(place, above.pop(number, [])) for place, number in starts.items()]
    return "".join(f"{line}\n" for line in kept), [*comments, ((), run)]


def restore(text: str, comments: Comments) -> str:
    """Those of an entry that is gone move down to the next."""
    lines = text.removesuffix("\n").split("\n")
    starts, scalars = _layout(text)
    starts[()] = len(lines)
    above: dict[int, list[str]] = {}
    run: list[str] = []
    for place, own in comments:
        run += own
        if place in starts:
            above.setdefault(starts[place], []).extend(run)
            run = []
    for number in sorted(above, reverse=True):
        # Indented below a block of text, a comment would become part of it.
        lines[number:number] = [line.lstrip() if number - 1 in scalars else line for line in above[number]]
    return "\n".join(lines) + "\n"


def _layout(text: str) -> tuple[dict[Place, int], set[int]]:
    """The line of each entry, and the lines onto which a scalar runs."""
    starts: dict[Place, int] = {}
    scalars: set[int] = set()
    seen: set[int] = set()

    def visit(node: Any, place: Place) -> None:
        if id(node) in seen:
            return
        seen.add(id(node))
        if isinstance(node, ScalarNode) and node.value:
            written = text[node.start_mark.index : node.end_mark.index]
            # Blank lines after a block belong to it only if it keeps them.
            written = written.removesuffix("\n") if node.value.endswith("\n\n") else written.rstrip()
            first = node.start_mark.line + 1
            scalars.update(range(first, first + written.count("\n")))
        for name, opening, value in _entries(node):
            starts[*place, name] = opening.start_mark.line
            visit(value, (*place, name))

    visit(YAML(typ="safe", pure=True).compose(text), ())
    return starts, scalars


def _entries(node: Any) -> Iterator[tuple[str | int, Any, Any]]:
    if isinstance(node, MappingNode):
        yield from ((str(key.value), key, value) for key, value in node.value)
    elif isinstance(node, SequenceNode):
        yield from ((index, item, item) for index, item in enumerate(node.value))
