"""What has been found so far, and the view of it that a program's rule gets."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from dsh_spotter.evidence.credentials import is_credential_path, may_name_credentials
from dsh_spotter.evidence.shell.effects import UNKNOWN, Analysis, Effect, Folders, Kind, Run
from dsh_spotter.evidence.shell.limits import MAX_EFFECTS, UnreadableError
from dsh_spotter.evidence.shell.state import State
from dsh_spotter.evidence.text import clip

_SINK = re.compile(rf"/dev/(?:null|stdout|stderr|tty|fd/[\d{UNKNOWN}]+)")
_DISK = re.compile(r"/dev/(?:[shv]d|xvd|nvme|mmcblk|r?disk|mapper|loop)")
# Any other variable may change which code a program loads or starts.
_INERT_EXPORT = re.compile(r"LC_\w+|LANG|LANGUAGE|TZ|TERM|COLUMNS|LINES|NO_COLOR|FORCE_COLOR|CI")
_LIVE_VARIABLE = re.compile(
    r"\w*(?:PATH|PAGER|EDITOR|OPTS|OPTIONS|HOME|ENV|CONFIG)|(?:LD|DYLD|GIT|BASH|XDG|LESS|POSIX)\w*"
    r"|IFS|PS\d|PWD|OLDPWD|SHELL|TMPDIR|PROMPT_COMMAND|GLOBIGNORE|RANDOM|SRANDOM|OPTIND|HISTCMD|SECONDS"
)


def absolute(folder: str | None, path: str) -> str | None:
    if not path.startswith("/"):
        if folder is None or path.startswith(UNKNOWN):
            return None
        path = f"{folder}/{path}"
    return posixpath.normpath("/" + path.lstrip("/").replace(UNKNOWN, "*"))


class Findings:
    def __init__(self) -> None:
        self.proven = True
        self.runs: list[Run] = []
        self.downloads: set[str] = set()
        """File names; `-` for standard output."""
        self.exported: set[str] = set()
        self._effects: list[Effect] = []

    def add(self, kind: Kind, what: str, path: str | None = None, target: str | None = None) -> None:
        if len(self._effects) >= MAX_EFFECTS and kind is not Kind.UNREADABLE:
            raise UnreadableError("too many effects")
        self._effects.append(Effect(kind, clip(what, 200).replace(UNKNOWN, "…"), path, target))
        self.proven &= kind in (Kind.CREDENTIALS, Kind.QUERY)

    def unreadable(self, why: object) -> None:
        self.add(Kind.UNREADABLE, f"cannot be read: {why}")

    def change(self, kind: Kind, verb: str, name: str, folders: Folders) -> None:
        for path in dict.fromkeys(absolute(folder, name) for folder in folders) if name else ():
            if path and kind is not Kind.DELETE and _SINK.fullmatch(name):
                continue
            if path and _DISK.match(path):
                self.add(Kind.DISCARD, f"overwrites the disk {path}")
            self.add(kind, f"{verb} {path or 'a path that is only known when it runs'}", path)

    def touches(self, names: Sequence[str], folders: Folders) -> None:
        """Notes the credentials among some arguments, each of which may be a path or hold one."""
        if may_name_credentials(" ".join((*names, *filter(None, folders)))):
            for name in names:
                paths = (name, *(absolute(folder, name) or "" for folder in folders if name[:1] != "-"))
                if any(map(is_credential_path, paths)):
                    shown = "a script that names them" if len(name.split()) > 1 else name
                    self.add(Kind.CREDENTIALS, f"touches credentials: {shown}")

    def sets(self, name: str, *, exported: bool) -> None:
        if exported:
            self.proven &= bool(_INERT_EXPORT.fullmatch(name))
        else:
            self.proven &= name.isidentifier() and not _LIVE_VARIABLE.fullmatch(name)

    def analysis(self) -> Analysis:
        return Analysis(self.proven, tuple(self._effects), tuple(self.runs))


class Shell(Protocol):
    found: Findings

    def execute(self, argv: Sequence[str], state: State, stdin: str) -> str:
        """Follows a program, and gives what it prints."""

    def script(self, text: str, state: State, stdin: str) -> object:
        """Follows a script in the current shell."""

    def child(self, state: State) -> State:
        """What a new shell would start with."""


@dataclass(slots=True)
class Invocation:
    name: str
    args: list[str]
    stdin: str
    state: State
    shell: Shell
    output: str = UNKNOWN

    @property
    def literal(self) -> bool:
        """No argument can turn out to be an option that we did not see."""
        return not any(UNKNOWN in arg for arg in self.args)

    def flag(self, kind: Kind, what: str) -> None:
        self.shell.found.add(kind, what)

    def writes(self, names: Iterable[str]) -> None:
        for name in names:
            self.shell.found.change(Kind.WRITE, "writes", name, self.state.folders)

    def deletes(self, names: Iterable[str], verb: str = "deletes") -> None:
        for name in names:
            self.shell.found.change(Kind.DELETE, verb, name, self.state.folders)

    def relates(self, kind: Kind, verb: str, name: str, target: str) -> None:
        for folder in self.state.folders:
            path = absolute(folder, name)
            self.shell.found.add(kind, f"{verb} {path or name}", path, absolute(folder, target))

    def enter(self, folder: str) -> None:
        """For options such as `git -C`."""
        folders = tuple(dict.fromkeys(absolute(old, folder) for old in self.state.folders))
        self.state = self.state._replace(folders=folders)

    def run(self, argv: Sequence[str]) -> None:
        if argv:
            self.shell.execute(argv, self.state, self.stdin)

    def run_script(self, text: str, args: Sequence[str] = ()) -> None:
        self.shell.script(text, self.shell.child(self.state).with_arguments(list(args)), UNKNOWN)


Rule = Callable[[Invocation], bool]
"""Reports what a program does, and returns whether that is all that it does."""
