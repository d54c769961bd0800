"""JSON lines from a plain, gzip or zstd file. What is damaged is reported, and the rest is read."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import zstandard

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK = 16_384
_MAX_DEPTH = 100


class Unreadable(Exception):
    """A line is JSON, but not what its format calls for."""


@dataclass(frozen=True, slots=True)
class Damage:
    line: int
    cause: str


OnDamage = Callable[[Damage], None]


def records(file: io.BufferedReader, damaged: OnDamage) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number, from 1, and its object."""
    for number, line in enumerate(_lines(file), 1):
        if isinstance(line, str):
            damaged(Damage(number, line))
        elif line.strip():
            try:
                value = json.loads(line.decode("utf-8-sig"))
            except UnicodeDecodeError:
                damaged(Damage(number, "not UTF-8 text"))
            except (ValueError, RecursionError) as error:
                damaged(Damage(number, f"not valid JSON ({getattr(error, 'msg', error)})"))
            else:
                if not isinstance(value, dict):
                    damaged(Damage(number, "not a JSON object"))
                elif _too_deep(value):
                    damaged(Damage(number, f"nested more than {_MAX_DEPTH} deep"))
                else:
                    yield number, value


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_MAX_DEPTH):
        items = (item for each in level for item in (each.values() if isinstance(each, dict) else each))
        if not (level := [item for item in items if isinstance(item, dict | list)]):
            return False
    return True


def _lines(file: io.BufferedReader) -> Iterator[bytes | str]:
    """Each line, or in its place the reason why it is lost."""
    start = file.peek(len(_ZSTD))
    if start.startswith(_ZSTD):
        return _zstd_lines(file)
    return _gzip_lines(file) if start.startswith(_GZIP) else iter(file)


def _gzip_lines(file: io.BufferedReader) -> Iterator[bytes | str]:
    try:
        with gzip.open(file) as unpacked:
            yield from unpacked
    except EOFError:
        yield "the archive is cut off here"
    except (gzip.BadGzipFile, zlib.error) as error:
        yield f"the archive is unreadable from here on ({error})"


def _zstd_lines(file: io.BufferedReader) -> Iterator[bytes | str]:
    """dsh appends a frame for each batch of lines, so reading can go on after a broken frame."""
    decompressor = zstandard.ZstdDecompressor()
    ahead, rest = b"", b""
    while chunk := ahead or file.read(_CHUNK):
        frame, fed = decompressor.decompressobj(), []
        with suppress(zstandard.ZstdError):
            while chunk:
                fed.append(chunk)
                *lines, rest = (rest + frame.decompress(chunk)).split(b"\n")
                yield from lines
                chunk = b"" if frame.eof else file.read(_CHUNK)
        if frame.eof:
            ahead = frame.unused_data
        else:
            ahead, rest = _next_frame(b"".join(fed)[1:], file), b""
            yield "a part of the archive is unreadable" if ahead else "the archive is cut off here"
    yield rest


def _next_frame(data: bytes, file: io.BufferedReader) -> bytes:
    while (start := data.find(_ZSTD)) < 0:
        if not (more := file.read(_CHUNK)):
            return b""
        data = data[-len(_ZSTD) :] + more
    return data[start:]
