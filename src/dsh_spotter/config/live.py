"""The config as a long-running process holds it: always the last good one."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.schema import Schema
from dsh_spotter.core.ports import Level
from dsh_spotter.core.settings import Settings

POLL_SECONDS = 0.2


class LiveConfig:
    def __init__(self, file: Path, schema: Schema, overrides: Mapping[str, Any] | None = None) -> None:
        self.file = file
        self.path = str(file)
        self.schema = schema
        self.loaded = schema.defaults()
        self.error: str | None = None
        self.usable = False
        self._overrides = overrides
        self._stamp: object = None
        self.reload()

    def section(self, name: str) -> Settings:
        return self.loaded.settings[name]

    def reload(self) -> None:
        self._stamp = self._current_stamp()
        try:
            self.loaded = self.schema.load(Document.read(self.file), self._overrides)
            self.error, self.usable = None, True
        except ConfigError as error:
            self.error = str(error)

    def complaints(self) -> list[tuple[Level, str]]:
        """What the user should hear about the file as it stands."""
        if self.error is None:
            return [("warning", warning) for warning in self.loaded.warnings]
        effect = "The last good config stays" if self.usable else "Gated calls go to the human"
        return [("error", f"{self.error}\n{effect} until the file is fixed.")]

    async def watch(self, changed: Callable[[], None]) -> None:
        seen = self._stamp
        while True:
            await asyncio.sleep(POLL_SECONDS)
            stamp = self._current_stamp()
            # An editor truncates before it writes, and half a file may be valid yet lack a rule.
            # So a change counts only once the file has stood still for a whole interval.
            if stamp == seen and stamp != self._stamp:
                self.reload()
                changed()
            seen = stamp

    def _current_stamp(self) -> object:
        try:
            stat = self.file.stat()
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size, stat.st_ino
