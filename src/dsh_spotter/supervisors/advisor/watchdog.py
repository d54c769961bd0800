"""WATCHDOG.md files: what else a user or a repository wants watched."""

import posixpath

from dsh_spotter.core.ports import Files, Redactor
from dsh_spotter.evidence.text import excerpt
from dsh_spotter.evidence.transcript import line

FILE = "WATCHDOG.md"
FILE_CHARS = 8000
_READ_CHARS = 100_000


def read_guidance(files: Files, folder: str, redactor: Redactor) -> dict[str, str]:
    """A transcript line for each file, by path: Spotter's home, then the git root down to the folder."""
    folders = _from_git_root(files, folder)
    inside = posixpath.join(files.resolve(folders[0]), "")
    paths = [posixpath.join(each, FILE) for each in folders]
    # A repository must not be able to send any file on the machine to a model by linking to it.
    paths = [path for path in paths if files.resolve(path).startswith(inside)]
    texts = {
        path: files.read(path, _READ_CHARS) for path in (posixpath.join(files.spotter_home, FILE), *paths)
    }
    return {
        path: line("repository", file=path, text=excerpt(text.strip(), FILE_CHARS, redactor))
        for path, text in texts.items()
        if text and text.strip()
    }


def _from_git_root(files: Files, folder: str) -> list[str]:
    """Outside a repository, only the folder itself."""
    chain = [folder]
    while not files.exists(posixpath.join(chain[0], ".git")):
        if (above := posixpath.dirname(chain[0])) == chain[0]:
            return [folder]
        chain.insert(0, above)
    return chain
