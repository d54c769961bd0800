"""Reading a second model's reply: one JSON object, bare or in one code fence, and nothing else.

There is no repair. Repairing turns a cut-off or doubled verdict into an allow.
"""

import json
import re
from typing import Any

from dsh_spotter.core.models import ConsultError

MAX_REPLY_CHARS = 100_000
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def json_object(reply: str) -> dict[str, Any]:
    """Raises `ConsultError` of kind `unusable`."""
    text = reply.strip()
    if not text:
        raise ConsultError("unusable", "the reply was empty")
    if len(text) > MAX_REPLY_CHARS:
        raise ConsultError("unusable", f"the reply is longer than {MAX_REPLY_CHARS:,} characters")
    if fenced := _FENCE.fullmatch(text):
        text = fenced[1]
    try:
        value = json.loads(text, object_pairs_hook=_without_duplicates)
    except (ValueError, RecursionError) as error:
        raise ConsultError("unusable", f"the reply is not one JSON object: {error}") from None
    if not isinstance(value, dict):
        raise ConsultError("unusable", "the reply is not one JSON object")
    return value


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) != len(pairs):
        raise ValueError("a key appears twice")
    return value
