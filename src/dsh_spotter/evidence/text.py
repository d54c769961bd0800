"""Keeping other people's text short, and keeping it text."""

import re
import unicodedata

from dsh_spotter.core.ports import Redactor

_MARGIN = 2000
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OUR_TAGS = re.compile(
    r"[\[【〔⟦]\s*(?=(?:todo.?guard|loop.?guard|advisor|auto.?review|team|sandbox|spotter)\b)([^\]】〕⟧\n]{0,60})[\]】〕⟧]?",
    re.IGNORECASE,
)


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, with an ellipsis where it was cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str) -> str:
    return " ".join(text.split())


def excerpt(text: str, limit: int, redactor: Redactor) -> str:
    """The redacted head and tail of a text. Cutting first would leave half a secret that nothing matches."""
    if len(text) <= limit + 2 * _MARGIN:
        head = tail = redactor.text(text)
        if len(head) <= limit:
            return head
    else:
        head, tail = redactor.text(text[: limit + _MARGIN]), redactor.text(text[-limit - _MARGIN :])
    half = max(1, limit // 2)
    return f"{head[:half]} […] {tail[-half:]}"


def printable(text: str) -> str:
    """Control characters spelled out, so that a terminal shows them and does not obey them."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def defang(text: str) -> str:
    """A model's text with nothing left in it that the agent could take for one of Spotter's tags."""
    visible = text
    if not text.isascii():
        visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    return _OUR_TAGS.sub(r"(\1)", visible) if _OUR_TAGS.search(visible) else text
