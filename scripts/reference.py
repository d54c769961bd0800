"""Writes the tables of docs/configuration.md from the settings' JSON Schema."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dsh_spotter.app.registry import BUILT_IN

PAGE = Path(__file__).parent.parent / "docs/configuration.md"
_MARK = "<!-- scripts/reference writes the rest of this page from the settings. -->\n"
_TYPES = {"boolean": "true, false", "integer": "whole number", "number": "number", "string": "text"}

Node = dict[str, Any]


def page() -> str:
    lines = [PAGE.read_text(encoding="utf-8").partition(_MARK)[0] + _MARK]
    for section, kind in BUILT_IN.items():
        schema = kind.settings_model.model_json_schema()
        lines += [f"## {section}\n", "| key | takes | default | meaning |", "|---|---|---|---|"]
        lines += [*_rows(schema, schema.get("$defs", {}), "", {}), ""]
    return "\n".join(lines)


def _rows(model: Node, definitions: Node, prefix: str, seen: dict[str, str]) -> Iterator[str]:
    for name, field in model["properties"].items():
        key, node = prefix + name, _resolved(field, definitions)
        inner, suffix = node, ""
        if "items" in node:
            inner, suffix = _resolved(node["items"], definitions), "[]"
        elif isinstance(node.get("additionalProperties"), dict):
            inner, suffix = _resolved(node["additionalProperties"], definitions), ".NAME"
        nested, takes = "properties" in inner, _takes(node, definitions)
        if nested and inner["title"] in seen:
            nested, takes = False, f"as `{seen[inner['title']]}`"
        if suffix or not nested:
            default = "required" if name in model.get("required", ()) else _default(node.get("default"))
            meaning = node["description"].replace("\n", " ").replace("|", "\\|")
            yield f"| `{key}` | {takes} | {default} | {meaning} |"
        if nested:
            seen[inner["title"]] = key
            yield from _rows(inner, definitions, f"{key}{suffix}.", seen)


def _resolved(node: Node, definitions: Node) -> Node:
    if "anyOf" in node:
        node = next(option for option in node["anyOf"] if option.get("type") != "null") | node
    return definitions[node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node


def _takes(node: Node, definitions: Node) -> str:
    if "enum" in node:
        return ", ".join(f"`{value}`" for value in node["enum"])
    if "properties" in node:
        return "sections"
    if "items" in node:
        return f"list of {_takes(_resolved(node['items'], definitions), definitions)}"
    if node["type"] == "object":
        return f"{_takes(_resolved(node['additionalProperties'], definitions), definitions)}, by name"
    least = f" from {node['minimum']}" if "minimum" in node else ""
    return _TYPES[node["type"]] + least


def _default(value: Any) -> str:
    if value in (None, "", [], {}):
        return "none"
    if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
        return ", ".join(f"`{name}`" for name in value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
