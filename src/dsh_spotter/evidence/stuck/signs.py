"""What a command or its output suggests at a glance.

These are guesses that can only cost or spare a note. Nothing may be allowed on their strength.
"""

import re

_SEPARATOR = re.compile(r"[;&|\n]+")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\d?>&\d|\\.""")
_HEREDOC = re.compile(r"<<-? *\\?['\"]?(\w+)['\"]?(.*)\n(?s:.*?)(?:^\s*?\1$|\Z)", re.MULTILINE)
_PREFIX = r"^[ (]*+(?:(?:do|then|while|until|sudo|xargs|timeout \w+|\w+=\S*) +)*+"

_WAITS = re.compile(
    rf"{_PREFIX}(?:sleep|wait|watch|Start-Sleep)(?!\S)| --(?:wait|watch)\b(?!=false)", re.MULTILINE
)
_WATCHES = re.compile(
    rf"{_PREFIX}(?:ps|pgrep|jobs|squeue|qstat|journalctl|(?:tail|cat) .*\.(?:log|out)|gh (?:run|pr checks)"
    r"|(?:docker|docker compose|kubectl|systemctl) (?:get|logs|ps|rollout|status))\b",
    re.MULTILINE,
)
_WRITES = re.compile(
    rf">(?!>| */dev/)| --(?:fix|write)\b"
    rf"|{_PREFIX}(?:(?:sed|perl) (?:.* )?-[a-zA-Z]*i|(?:tee|cp|mv|rm|ln|chmod|patch) "
    r"|git (?:apply|checkout|commit|merge|pull|rebase|reset|restore|revert|stash|switch)\b)",
    re.MULTILINE,
)
_SCRIPT_WRITES = re.compile(r"\.write(?:_text|lines|File|FileSync)?\(")
_DISCARDS = re.compile(r"\bgit (?:restore (?!--staged)|reset --hard|checkout (?:-- |\.|\S+\.[a-z]+\b))")
_LOOKS = re.compile(
    r" *(?:$|#|(?:awk|cat|cd|cut|date|diff|du|echo|file|find|grep|head|ls|nl|od|printf|pwd|rg|sed|sort|stat"
    r"|tail|tree|true|uniq|wc|which|xxd|git (?:blame|diff|grep|log|show|status))(?: |$))"
)

_UNDER_WAY = re.compile(
    r"\b(?:running|pending|queued|waiting|starting|processing|in.progress|not (?:yet|ready))\b(?! \w)",
    re.IGNORECASE,
)
_WATCHING_TOOL = re.compile(r"(?:^|_)(?:jobs?|logs?|poll|status|terminal|wait)(?:_|$)")
_ERROR = re.compile(
    r"(?:Error|Exception|ERROR|error|Failure|fatal|panic)(?::|\[|$)|^Error\b|\bFAIL(?:ED)?\b"
    r"|No such file|command not found|Permission denied"
)
_NOISE = re.compile(
    r"""\d(?<![\w.]\d)(?:
        x[0-9a-f]{6,}                                                           # an address
      | \d{3}-\d\d-\d\d[T\ ]\d\d:\d\d[\d:.,]*  |  \d?:\d\d:\d\d[\d.,]*          # a time of day
      | \d*+(?:m\ ?\d++)?(?:\.\d++)?\ ?(?:[mnµu]?s|secs?|(?:milli)?seconds?)\b  # a duration
    )""",
    re.VERBOSE,
)
_SCRATCH = re.compile(r"/(?:tmp\.?\w{6,10}|pytest-\d+|go-build\d+)\b")
_SERIAL = re.compile(r"\d{4,}+[\d_:.TZ-]*+|\d++\.\d++|\b(?:pid|PID|node|seed)\W{1,3}\d+")
_LOG = re.compile(r"\.(?:log|out)\Z")
_FRAMING = re.compile(r"\[exit code: \d+\]|\[stderr\]|\(no output\)")


class Command:
    """The signs in one shell command."""

    __slots__ = ("discards", "only_looks", "waits", "watches", "writes")

    def __init__(self, text: str) -> None:
        parts = _SEPARATOR.split(_QUOTED.sub("", _HEREDOC.sub(r"\2", text) if "<<" in text else text))
        outline = "\n".join(parts)
        self.waits = bool(_WAITS.search(outline))
        self.writes = bool(_WRITES.search(outline) or _SCRIPT_WRITES.search(text))
        self.watches = not self.writes and bool(_WATCHES.search(outline))
        """It asks after a process, a job or a log, and does not write one."""
        self.discards = self.writes and bool(_DISCARDS.search(outline))
        """It throws away uncommitted edits."""
        self.only_looks = not self.writes and all(map(_LOOKS.match, parts))


def under_way(tool: str, output: str) -> bool:
    """Whether the tool's name, or a short output, tells of something that has not finished."""
    return bool(_WATCHING_TOOL.search(tool) or (len(output) < 400 and _UNDER_WAY.search(output)))


def steady(output: str) -> str:
    """The output without what differs from one run of a command to the next."""
    return " ".join(_SCRATCH.sub("/#", _NOISE.sub("#", output)).split())


def without_serials(output: str) -> str:
    """A failure less its process ids, seeds and measurements. Small counts stay: they may show progress."""
    return _SERIAL.sub("#", output)


def is_log(path: str) -> bool:
    return bool(_LOG.search(path))


def lines_of(output: str) -> list[str]:
    """Those that the command itself wrote."""
    return [line for raw in output.splitlines() if (line := raw.strip()) and not _FRAMING.fullmatch(line)]


def names_error(line: str) -> bool:
    return bool(_ERROR.search(line))
