"""JSON lines from a plain, gzip or zstd file. What is damaged is reported, and the rest is read."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import zstandard

_GZIP = b"\x1f\x8b"
_ZSTD = b"\x28\xb5\x2f\xfd"
_CHUNK = 16_384


@dataclass(frozen=True, slots=True)
class Damage:
    line: int
    cause: str


OnDamage = Callable[[Damage], None]
Record = tuple[int, dict[str, Any]]
"""A line's number, from 1, and its object."""


def records(file: io.BufferedReader, damaged: OnDamage) -> Iterator[Record]:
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
                if isinstance(value, dict):
                    yield number, value
                else:
                    damaged(Damage(number, "not a JSON object"))


def _lines(file: io.BufferedReader) -> Iterator[bytes | str]:
    """Each line, or in its place the reason why it is lost."""
    start = file.peek(len(_ZSTD))
    if start.startswith(_ZSTD):
        return _zstd_lines(file.read())
    return _gzip_lines(file) if start.startswith(_GZIP) else iter(file)


def _gzip_lines(file: io.BufferedReader) -> Iterator[bytes | str]:
    try:
        with gzip.open(file) as unpacked:
            yield from unpacked
    except EOFError:
        yield "the archive is cut off here"
    except (gzip.BadGzipFile, zlib.error) as error:
        yield f"the archive is unreadable from here on ({error})"


def _zstd_lines(data: bytes) -> Iterator[bytes | str]:
    """dsh appends a frame for each batch of lines, so reading can go on after a broken frame."""
    decompressor = zstandard.ZstdDecompressor()
    start, rest = 0, b""
    while 0 <= start < len(data):
        frame, position = decompressor.decompressobj(), start
        try:
            while not frame.eof and position < len(data):
                *lines, rest = (rest + frame.decompress(data[position : position + _CHUNK])).split(b"\n")
                position = min(position + _CHUNK, len(data))
                yield from lines
        except zstandard.ZstdError:
            pass
        if frame.eof:
            start = position - len(frame.unused_data)
        else:
            start, rest = data.find(_ZSTD, start + 1), b""
            yield "the archive is cut off here" if start < 0 else "a part of the archive is unreadable"
    yield rest
