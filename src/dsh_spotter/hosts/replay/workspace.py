"""Guessing the folder that a recorded agent worked in, from the paths that it named."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable

UNKNOWN = "/workspace"

_ABSOLUTE = re.compile(r"(?<![^\s=])(cd +)?(/[\w.@+-]{3,}(?:/[\w.@+-]+)*)")
_RELATIVE = re.compile(r"(?<![^\s=])(?:\./)?(\w[\w.-]*)/")
_SYSTEM = {"bin", "dev", "etc", "lib", "lib64", "opt", "proc", "run", "sbin", "sys", "tmp", "usr", "var"}
_HOMES = {"home", "Users"}
_INSIDE_A_PROJECT = {"src", "test", "tests"}
_NEARLY_ALL = 0.9
_SCANNED_CHARS = 400


def infer_workspace(mentions: Iterable[str]) -> str:
    """The deepest folder that holds nearly all the absolute paths in these commands and arguments.

    It stops above a folder that relative paths start with, for that one is inside the workspace.
    """
    # Later lines are mostly the bodies of scripts, where a slash need not start a path.
    text = "\n".join(mention[:_SCANNED_CHARS].partition("\n")[0] for mention in mentions)
    inside = _INSIDE_A_PROJECT.union(_RELATIVE.findall(text))
    found = _ABSOLUTE.findall(text)
    folders = (path if cd or path.count("/") == 1 else posixpath.dirname(path) for cd, path in found)
    paths = [posixpath.normpath(folder).split("/")[1:] for folder in folders]
    paths = [parts for parts in paths if parts[0] and parts[0] not in _SYSTEM]

    chosen: list[str] = []
    while names := Counter(parts[len(chosen)] for parts in paths if len(parts) > len(chosen)):
        ((name, count),) = names.most_common(1)
        above_projects = not chosen or (chosen[0] in _HOMES and len(chosen) <= 2)
        if not above_projects and (name in inside or count < _NEARLY_ALL * len(paths)):
            break
        chosen.append(name)
        paths = [parts for parts in paths if parts[: len(chosen)] == chosen]
    return "/" + "/".join(chosen) if chosen else UNKNOWN
