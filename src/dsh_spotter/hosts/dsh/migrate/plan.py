"""The most of the old settings that makes a valid config, and the reason for each one that is left."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.edit import Change, preview
from dsh_spotter.config.schema import Loaded, Schema
from dsh_spotter.hosts.dsh.install.patch import Js
from dsh_spotter.hosts.dsh.migrate.keys import NO_SUCH_SETTING, Key, Left, Setting, leaves, translate
from dsh_spotter.hosts.dsh.migrate.sources import Source


@dataclass(frozen=True, slots=True)
class Plan:
    settings: Sequence[Setting]
    """Those that the file does not hold already."""
    present: dict[Key, Any]
    """What the file holds now."""
    left: Sequence[Left]
    loaded: Loaded
    """The config as it would be."""

    @property
    def changes(self) -> list[Change]:
        return [(setting.new, setting.value) for setting in self.settings]


def make_plan(sources: Iterable[Source], document: Document, schema: Schema) -> Plan:
    schema.load(document)  # A fault of the file as it is must not be blamed on an old key.
    chosen: dict[Key, Setting] = {}
    left: list[Left] = []
    for found in (found for source in sources for found in translate(source)):
        if isinstance(found, Left):
            left.append(found)
        elif not _is_plain(found.value):
            left.append(Left(found.file, found.old, "it is not a plain value; only dsh can work out `!!js`"))
        else:
            if (weaker := chosen.get(found.new)) and weaker.value != found.value:
                left.append(Left(weaker.file, weaker.old, f"{found.file} says otherwise"))
            chosen[found.new] = found

    present = dict(leaves(document.values()))
    wanted = _Wanted([s for s in chosen.values() if present.get(s.new) != s.value], left)
    while True:
        try:
            text = preview(document, wanted.changes())
            loaded = schema.load(Document.parse(document.path, text))
        except ConfigError as error:
            if not (error.fields and wanted.give_up(*next(iter(error.fields.items())))):
                raise
        else:
            settings = [s for s in wanted.settings if present.get(s.new) != s.value]
            return Plan(settings, present, list(dict.fromkeys(left)), loaded)


class _Wanted:
    def __init__(self, settings: list[Setting], left: list[Left]) -> None:
        self.settings = settings
        self._left = left
        self._positions = {s.new: list(range(len(s.value))) for s in settings if isinstance(s.value, list)}

    def changes(self) -> list[Change]:
        return [(setting.new, setting.value) for setting in self.settings]

    def give_up(self, key: str, problem: str) -> bool:
        """Leave what is nearest to a key that the schema refuses. False if nothing is near it."""
        refused = key.split(".")
        nearness = [_shared(".".join(setting.new).split("."), refused) for setting in self.settings]
        if not (nearest := max(nearness, default=0)):
            return False
        why = NO_SUCH_SETTING if problem.startswith("unknown key") else problem
        for setting in [s for s, near in zip(self.settings, nearness, strict=True) if near == nearest]:
            place, inside = self.settings.index(setting), refused[nearest:]
            if (
                isinstance(setting.value, list)
                and len(setting.value) > 1
                and inside
                and inside[0].isdecimal()
            ):
                # One bad rule does not cost the others.
                items, index = list(setting.value), int(inside[0])
                del items[index]
                self.settings[place] = replace(setting, value=items)
                old = (*setting.old, str(self._positions[setting.new].pop(index)))
                self._left.append(Left(setting.file, old, ": ".join([*inside[1:], why])))
            else:
                del self.settings[place]
                self._left.append(Left(setting.file, setting.old, why))
        return True


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = list(zip(one, other, strict=False))
    return next((count for count, (a, b) in enumerate(pairs) if a != b), len(pairs))


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, Js | bytes | set)
