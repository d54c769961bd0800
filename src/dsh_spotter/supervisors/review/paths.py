"""Absolute paths that may be globs, compared without looking at the disk."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

_GLOB = re.compile(r"[*?\[]")


def within(path: str, folder: str) -> bool:
    """A folder is within itself."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_glob(path: str) -> bool:
    return "*" in path or "?" in path or "[" in path


def lineage(path: str) -> Iterator[str]:
    """The path, then each folder above it but the root."""
    while len(path) > 1:
        yield path
        path = path.rpartition("/")[0]


def fixed_part(pattern: str) -> str:
    """The deepest path that holds every match."""
    glob = _GLOB.search(pattern)
    return pattern[: glob.start()].rpartition("/")[0] or "/" if glob else pattern


def may_be_within(pattern: str, folder: str) -> bool:
    """Whether a match could be the folder or lie in it. What `**` finds from above does not count."""
    if not is_glob(pattern):
        return within(pattern, folder)
    globs, names = _split(pattern), _split(folder)
    return len(globs) >= len(names) and "**" not in globs[: len(names)] and _agree(globs, names)


def may_hold(pattern: str, path: str) -> bool:
    """Whether a match could be the path or a folder above it."""
    if not is_glob(pattern):
        return within(path, pattern)
    globs, names = _split(pattern), _split(path)
    if "**" not in globs:
        return len(globs) <= len(names) and _agree(globs, names)
    top = globs.index("**")
    # `find` matches hidden names too, and its own starting point.
    return (
        top <= len(names)
        and _agree(globs[:top], names)
        and any(_matches(name, globs[-1]) for name in names[max(0, top - 1) :])
    )


def _split(path: str) -> list[str]:
    return [name for name in path.split("/") if name]


def _agree(globs: list[str], names: list[str]) -> bool:
    return all(
        _matches(name, glob) and (glob[0] == "." or name[0] != ".")
        for glob, name in zip(globs, names, strict=False)
    )


def _matches(name: str, glob: str) -> bool:
    if not is_glob(glob):
        return name == glob
    return name == glob or len(glob) > 255 or fnmatchcase(name, glob)
