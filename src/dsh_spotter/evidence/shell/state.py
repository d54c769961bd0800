"""What the shell knows at one point of a script."""

from collections.abc import Mapping
from typing import NamedTuple

from dsh_spotter.evidence.shell.effects import UNKNOWN, Folders

_MAX_FOLDERS = 8
_MAX_VARIABLES = 200
_MAX_VALUE = 4096


class State(NamedTuple):
    folders: Folders
    variables: Mapping[str, str]
    """Any other variable is unknown."""
    exits_on_error: bool = False

    def value(self, name: str) -> str:
        if name == "PWD" and name not in self.variables and len(self.folders) == 1:
            return self.folders[0] or UNKNOWN
        return self.variables.get(name, UNKNOWN)

    def assign(self, name: str, value: str) -> "State":
        if len(self.variables) >= _MAX_VARIABLES and name not in self.variables and name != "IFS":
            return self
        known = value if len(value) <= _MAX_VALUE else UNKNOWN
        return self._replace(variables={**self.variables, name: known})

    def with_arguments(self, args: list[str]) -> "State":
        """With `$1` and the rest replaced. An empty list leaves them unknown."""
        variables = {name: value for name, value in self.variables.items() if not _is_argument(name)}
        variables.update((str(number), arg) for number, arg in enumerate(args[:9], 1))
        if args and all(len(arg.split()) == 1 for arg in args):
            variables["@"] = " ".join(args)
        return self._replace(variables=variables)

    def with_arguments_of(self, other: "State") -> "State":
        theirs = {name: value for name, value in other.variables.items() if _is_argument(name)}
        return self._replace(variables={**self.with_arguments([]).variables, **theirs})


Outcome = tuple[State | None, State | None]
"""The states after success and after failure. None where that cannot happen."""


def either(one: State | None, other: State | None) -> State | None:
    """What holds whichever way the script went."""
    if one is other or other is None:
        return one
    if one is None:
        return other
    folders = tuple(dict.fromkeys(one.folders + other.folders))
    variables = one.variables
    if variables is not other.variables:
        variables = {
            name: variables[name] if variables.get(name) == other.variables.get(name) else UNKNOWN
            for name in (*variables, *other.variables)
        }
    if len(folders) > _MAX_FOLDERS:
        folders = (*folders[: _MAX_FOLDERS - 1], None)
    return State(folders, variables, one.exits_on_error and other.exits_on_error)


def _is_argument(name: str) -> bool:
    return name == "@" or name.isdigit()
