"""The `Files` port on the local disk."""

import os
import tempfile
from pathlib import Path

from dsh_spotter.config.home import Home


class LocalFiles:
    def __init__(self, home: Home, host_home: Path) -> None:
        self.user_home = str(Path.home())
        self.spotter_home = str(home.path)
        self.protected = _spellings(home.path, host_home, Path.home() / ".dsh")
        self.temp = _spellings(Path(tempfile.gettempdir()), Path("/tmp"), Path("/var/tmp"))

    def exists(self, path: str) -> bool:
        return os.path.lexists(path)

    def resolve(self, path: str) -> str:
        try:
            return os.path.realpath(path)
        except ValueError:  # A NUL or a lone surrogate: no such file can exist.
            return path

    def read(self, path: str, limit: int) -> str | None:
        try:
            if not Path(path).is_file():
                return None
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(limit)
        except OSError:
            return None


def _spellings(*folders: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(form) for path in folders for form in (path.absolute(), path.resolve())))
