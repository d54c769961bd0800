import gzip
import io
import json
import random

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from dsh_spotter.hosts.replay.lines import records


def read(data):
    damage = []
    found = [value["n"] for _, value in records(io.BufferedReader(io.BytesIO(data)), damage.append)]
    return found, [(one.line, one.cause) for one in damage]


def lines(numbers, size=20):
    return b"".join(
        json.dumps({"n": n, "pad": random.Random(n).randbytes(size).hex()}).encode() + b"\n" for n in numbers
    )


def frame(data):
    return zstandard.ZstdCompressor(write_checksum=True).compress(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, frame])
def test_a_damaged_line_is_named_and_the_rest_is_read(pack):
    data = b'\xef\xbb\xbf{"n": 1}\r\n\n{"n": \n[2]\n\xff\n' + b"[" * 100_000 + b'\n{"n": 3}'
    found, damage = read(pack(data))
    assert found == [1, 3]
    assert [(line, cause.partition(" (")[0]) for line, cause in damage] == [
        (3, "not valid JSON"),
        (4, "not a JSON object"),
        (5, "not UTF-8 text"),
        (6, "not valid JSON"),
    ]


@pytest.mark.parametrize("pack", [gzip.compress, frame])
@given(st.lists(st.integers(0, 200_000), max_size=5))
def test_an_archive_may_be_in_parts_that_end_anywhere(pack, cuts):
    data, cuts = lines(range(5), size=20_000), sorted(cuts)
    parts = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    assert read(b"".join(map(pack, parts))) == ([0, 1, 2, 3, 4], [])


@pytest.mark.parametrize("pack", [gzip.compress, frame])
def test_a_cut_off_archive_yields_what_it_holds(pack):
    data = pack(lines(range(1000), size=500))
    found, damage = read(data[: len(data) // 2])
    assert len(found) > 300
    assert (found, damage) == (list(range(len(found))), [(len(found) + 1, "the archive is cut off here")])


@pytest.mark.parametrize("spoil", [lambda data: data[:-15], lambda data: data[:20] + bytes(9) + data[29:]])
def test_reading_goes_on_after_a_broken_frame(spoil):
    found, damage = read(frame(lines([1])) + spoil(frame(lines([2]))) + frame(lines([3])) + frame(lines([4])))
    assert (found, damage) == ([1, 3, 4], [(2, "a part of the archive is unreadable")])


@given(st.sampled_from([gzip.compress, frame]), st.binary(min_size=1).filter(any))
def test_rubbish_after_an_archive_is_reported_and_loses_nothing(pack, rubbish):
    found, damage = read(pack(lines([1, 2])) + rubbish)
    assert found == [1, 2]
    assert [line for line, _ in damage] == [3]
