"""Changing the config file: validated first, comments kept, written in one step."""

import fcntl
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dsh_spotter.config import comments
from dsh_spotter.config.document import MAX_BYTES, ConfigError, Document
from dsh_spotter.config.home import write_atomically
from dsh_spotter.config.schema import VERSION, Loaded, Schema

Change = tuple[Sequence[str], Any]
"""A key and its new value. None removes the key, so that its default applies."""


class StaleConfigError(ConfigError):
    """The file has changed since the editor read it."""


def edit(path: Path, schema: Schema, changes: Iterable[Change], revision: str | None = None) -> Loaded:
    """Apply all of the changes or none. With a `revision`, refuse to save over any other."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with path.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            document = Document.read(path)
            if revision not in (None, document.revision):
                raise StaleConfigError(f"{path} has changed since it was read")
            text = preview(document, changes)
            loaded = schema.load(Document.parse(path, text))
            write_atomically(path, text)
            return loaded
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None


def preview(document: Document, changes: Iterable[Change]) -> str:
    """The file's text with the changes made."""
    text, lifted = comments.lift(document.text)
    bare = Document.parse(document.path, text)
    if not bare.tree:
        bare.put(["version"], VERSION)
        lifted = [(("version",), lines) for _, lines in lifted]
    for key, value in changes:
        bare.put(key, value)
    text = comments.restore(bare.dump(), lifted)
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise ConfigError(f"{document.path}: the file would be larger than {MAX_BYTES // 1024} KB")
    return text
