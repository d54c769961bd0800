"""Guessing the folder that a recorded agent worked in, from the paths that it named."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

UNKNOWN = "/workspace"

_PATH = re.compile(r"(?<![^\s=])(cd +)?(/[\w.@+-]+(?:/[\w.@+-]+)*)")
_SYSTEM = frozenset("bin dev etc lib lib64 opt proc run sbin sys tmp usr var".split())  # noqa: SIM905
_HOMES = frozenset({"home", "Users"})
_NEARLY_ALL = 0.9


def infer_workspace(commands: Iterable[str], files: Iterable[str]) -> str:
    """The deepest folder that holds nearly all the paths under the most used top-level one."""
    folders = [posixpath.dirname(path) for path in files if path.startswith("/")]
    for command in commands:
        # Later lines are mostly the bodies of scripts, where a slash need not start a path.
        found = _PATH.findall(command.partition("\n")[0])
        folders += [path if cd or path.count("/") == 1 else posixpath.dirname(path) for cd, path in found]
    paths = [posixpath.normpath(folder).split("/")[1:] for folder in folders]
    paths = [parts for parts in paths if parts[0] and parts[0] not in _SYSTEM]

    chosen: list[str] = []
    while names := Counter(parts[len(chosen)] for parts in paths if len(parts) > len(chosen)):
        ((name, count),) = names.most_common(1)
        above_projects = not chosen or (chosen[0] in _HOMES and len(chosen) <= 2)
        if count < _NEARLY_ALL * len(paths) and not above_projects:
            break
        chosen.append(name)
        paths = [parts for parts in paths if parts[: len(chosen)] == chosen]
    return "/" + "/".join(chosen) if chosen else UNKNOWN
