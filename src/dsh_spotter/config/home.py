"""Where Spotter keeps its things."""

import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True, slots=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> Self:
        return cls(Path(os.environ.get("SPOTTER_HOME") or "~/.spotter").expanduser().absolute())

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def journal(self) -> Path:
        return self.path / "journal.db"

    @property
    def embedded_host(self) -> Path:
        return self.path / "dsh"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def redaction_key(self) -> bytes:
        """Made on first use. Linking it into place lets the first of several hosts win."""
        path = self.path / "redaction.key"
        if not path.exists():
            self.create()
            with tempfile.NamedTemporaryFile(dir=self.path) as draft:
                draft.write(os.urandom(32))
                draft.flush()
                try:
                    path.hardlink_to(draft.name)
                except FileExistsError:
                    return path.read_bytes()
        return path.read_bytes()


def write_atomically(path: Path, text: str) -> None:
    """Readers see the old file or the new one. A symbolic link stays a link."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
