"""The models and efforts that a config names, held against those that the host lists."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dsh_spotter.config.schema import Loaded, Schema
from dsh_spotter.core.events import Route
from dsh_spotter.core.models import ProviderInfo
from dsh_spotter.evidence.text import clip

_KEYS = (("provider", "model", "effort"), ("reviewerProvider", "reviewerModel", "reviewerEffort"))
_INHERITED = (None, "", "fork", "spawn")
_CHOICES_CHARS = 300


@dataclass(frozen=True, slots=True)
class Mismatch:
    key: str
    value: str
    problem: str
    choices: str


def mismatches(
    schema: Schema, loaded: Loaded, catalogue: Sequence[ProviderInfo], session: Route
) -> Iterator[Mismatch]:
    """`session` stands in for what a section leaves to the session."""
    tree = schema.effective(loaded)
    tree.pop("plugins", None)  # A third party's `model` need not be one of the host's.
    models = {provider.id: {model.id: model for model in provider.models} for provider in catalogue}
    for path, node in _sections(tree):
        for keys in _KEYS:
            provider_key, model_key, effort_key = (".".join((*path, key)) for key in keys)
            provider, model, effort = (_named(node, key) for key in keys)
            if provider and not models.get(provider):
                problem = "has no credential" if provider in models else "is not a provider of the host"
                yield Mismatch(provider_key, provider, problem, _list(id for id in models if models[id]))
            # An advisor of the roster leaves its provider to the main one.
            serving = (
                provider or (tree["advisor"]["provider"] if "roster" in path else "") or session.provider
            )
            listed = models.get(serving, {})
            if model and model not in listed:
                yield Mismatch(model_key, model, f"is not a model that {serving} lists", _list(listed))
            info = listed.get(model or session.model)
            if info and effort and effort not in (efforts := (*info.efforts, "none")):
                yield Mismatch(effort_key, effort, f"is not an effort of {info.id}", _list(efforts))


def _sections(node: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    if path and isinstance(node, dict):
        yield path, node
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        # The keys of these two are the user's own words.
        if isinstance(value, dict | list) and key not in ("mcpServers", "overrides"):
            yield from _sections(value, (*path, str(key)))


def _named(node: Mapping[str, Any], key: str) -> str | None:
    return value if isinstance(value := node.get(key), str) and value not in _INHERITED else None


def _list(names: Iterable[str]) -> str:
    return clip(", ".join(names), _CHOICES_CHARS)
