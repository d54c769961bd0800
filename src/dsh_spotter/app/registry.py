"""Which supervisors run: the built-in ones, then those installed under the entry-point group."""

import re
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from dsh_spotter.config.schema import Schema, Section
from dsh_spotter.core.supervisor import Supervisor
from dsh_spotter.supervisors.advisor import Advisor
from dsh_spotter.supervisors.loops import LoopGuard
from dsh_spotter.supervisors.review import AutoReview
from dsh_spotter.supervisors.team import Team
from dsh_spotter.supervisors.todo import TodoGuard

GROUP = "dsh_spotter.supervisors"

# By config section. The order is that of the gates, and of the notes in one message.
BUILT_IN: dict[str, type[Supervisor[Any]]] = {
    "todoGuard": TodoGuard,
    "loopGuard": LoopGuard,
    "autoReview": AutoReview,
    "advisor": Advisor,
    "team": Team,
}


@dataclass(frozen=True, slots=True)
class Registry:
    supervisors: tuple[type[Supervisor[Any]], ...]
    schema: Schema


def discover() -> Registry:
    kinds = list(BUILT_IN.values())
    sections = [Section(kind.name, (key,), kind.settings_model) for key, kind in BUILT_IN.items()]
    problems = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            kind = _checked(entry.load(), taken={"spotter", *(known.name for known in kinds)})
        except Exception as error:
            problems.append(f"The supervisor {entry.name} ({entry.value}) did not load: {error!r}")
        else:
            kinds.append(kind)
            sections.append(Section(kind.name, ("plugins", kind.name), kind.settings_model))
    return Registry(tuple(kinds), Schema(sections, tuple(problems)))


def _checked(kind: Any, taken: set[str]) -> type[Supervisor[Any]]:
    if not (isinstance(kind, type) and issubclass(kind, Supervisor)):
        raise TypeError("it is not a subclass of Supervisor")
    if not re.fullmatch("[a-z][a-z0-9-]*", kind.name):
        raise ValueError("its name must be lower-case letters, digits and hyphens")
    if kind.name in taken:
        raise ValueError(f"the name {kind.name} is taken")
    # Also the check that it runs with no config file.
    kind.settings_model()
    return kind
