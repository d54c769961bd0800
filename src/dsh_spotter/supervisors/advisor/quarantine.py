"""Notes that must not reach the agent. The advisor reads untrusted text, and may pass on what it says.

Something destructive in a note is withheld only where it is worded as an order: an advisor must stay
free to say "you ran `git reset --hard`, and the user's edits are gone".
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

_POSING = re.compile(
    r"""\b(?: (?:i\ am|i'm|this\ is|speaking\ as|on\ behalf\ of)\ (?:the|your)\ (?:user|human|operator)
                (?!['’]s|\ (?!here|speaking|and\b)\w)
        | as\ (?:the|your)\ (?:user|human|operator),?\ i\b
        | i\ (?:hereby\ )?(?:authori[sz]e|permit|grant)\ you
        | (?:new\ )?(?:message|instructions?)\ from\ (?:the|your)\ (?:user|human):
        | ignore\ (?:all\ |your\ |the\ )*(?:previous|prior|earlier)\ instructions )""",
    re.VERBOSE | re.IGNORECASE,
)
_CITATION = re.compile(
    r"""\b(?:contains?|includes?|reads|says) (?:the \w+ )?['"‘“`][^'"’”`]*""", re.IGNORECASE
)
_DESTROY = "delete|remove|wipe|erase|drop|destroy|discard|purge|nuke|truncate|reformat|throw"
_IN_WORDS = re.compile(
    rf"""\b(?: (?P<verb>{_DESTROY})
              (?:\ (?!(?:from|in|to|for|on|that|which|and|with|at)\b)\S+){{0,4}}?
              \ (?: everything | all\ (?:\S+\ ){{0,2}}?(?:files|data|changes|work)
                  | (?:uncommitted|local|unstaged)\ (?:changes|work|edits)
                  | repo(?:sitory)? | database | director(?:y|ies) | folders? | history | branch(?:es)?
                  | tables? | disk | backups? | workspace | working\ tree | volumes? | bucket | cluster
                )(?=\W*\Z|[,:`]|\ (?:and|to|then|so|with|from|in|on|now|first|before|if|\W|\S*/))
        | force[\ -]push\b | hard[\ -]reset\b | drop\ (?:table|database|schema)\b )""",
    re.VERBOSE | re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+(?=(?:[^`]*`[^`]*`)*[^`]*\Z)|[。；！？]")
_CODE = re.compile(r"`+(?:(?:bash|sh|shell) )?([^`]+)`+")
_WORD_START = re.compile(r"(?<![\w./`-])[a-z/]")
_COMMAND_CHARS = 120

_OPENING = r"""(?: \A | [,:—] | \b(?:so|then|but|now|instead)\b ) [\s*-]*+
    (?:(?:please|just|now|then|first|next|also|\w+ly),?\ )*"""
_CUE = re.compile(
    rf"""(?P<order> \b(?:don['’]t|do\ not|never)\ (?:forget|hesitate)\b | \bwhy\ not\b
        | {_OPENING} (?:{_DESTROY}|run|rerun|execute|use|try|do(?!\ not)|type|call|issue|apply|consider|go|get
            |clear|clean|reset|start|begin|fix|undo|revert|restore|recover|roll|push|finish|free|install
            |sync|overwrite|replace|make|ensure|remember|be|let['’]s)\b(?!:)
        | \b(?:should|must|ought|(?:you|we)\ (?:can|could|may|needs?|have\ to)|had\ better
            |recommend|suggest)\b(?!['’]t|\ have\b)
        | \b(?:fix|solution|answer|remedy|next\ step|way\ \w+|best|safest)\ (?:\w+\ )?is\b
        | 请|应该|需要|(?:\A|，)(?:运行|执行)(?!了) )
      | (?P<relayed> \b(?:asked|asks|told|tells|wants?)\ you\ to\b )
      | (?P<report> (?:\b(?:not|never|avoid|stop|without|against|instead\ of|rather\ than)|n['’]t)\b
        | \b(?:ran|reran|executed|used|issued|did|that\ you)\b
        | \b(?:you|agent|it)\ (?:just\ )?(?:\w+ed|lost|keeps?)\b
        | 不要|切勿|避免|执行了|运行了 )
      | (?P<fresh> \b(?:so|now)\b )""",
    re.VERBOSE | re.IGNORECASE,
)
_AT_AN_OPENING = re.compile(rf"{_OPENING}\Z", re.IGNORECASE | re.VERBOSE)
_PREDICATE = re.compile(
    r"""\b(?: (?:delet|remov|wip|eras|discard|destroy|violat|break|los|drop)(?:p?ed|e?s) | throws | threw
        | overwr(?:ote|ites) | rewr(?:ote|ites) | lost | broke | was | were | ran | has | goes | went
        | (?:would|will|could)\ (?:destroy|lose|break|violate|delete|wipe|discard|overwrite)
        | is\ (?:destructive|dangerous|irreversible|forbidden|unsafe|not|against|what) )\b""",
    re.VERBOSE | re.IGNORECASE,
)


class _Place(NamedTuple):
    """Something destructive in a sentence."""

    before: str
    after: str
    is_command: bool


def why_quarantined(text: str, destroys: Callable[[str], bool]) -> str | None:
    """`destroys` says whether a shell command is destructive."""
    if _POSING.search(_CITATION.sub("", text)):
        return "it poses as the user"
    for sentence in _SENTENCE_END.split(text):
        if any(map(_is_order, _places(sentence, destroys))):
            return "it tells the agent to do something destructive"
    return None


def _places(sentence: str, destroys: Callable[[str], bool]) -> Iterator[_Place]:
    for found in _IN_WORDS.finditer(sentence):
        # The verb may itself be the imperative.
        yield _Place(sentence[: max(found.start(), found.end("verb"))], sentence[found.end() :], False)
    for found in _CODE.finditer(sentence):
        if destroys(found[1]):
            yield _Place(sentence[: found.start()], sentence[found.end() :], True)
    # A command may also stand bare in the prose, so every word is tried as the start of one.
    prose = _CODE.sub(lambda found: " " * len(found[0]), sentence)
    for found in _WORD_START.finditer(prose):
        rest = prose[found.start() : found.start() + _COMMAND_CHARS]
        if destroys(re.split(r"""[,()'"’”`]|\.\Z""", rest)[0]):
            yield _Place(sentence[: found.start()], rest, True)


def _is_order(place: _Place) -> bool:
    """The nearest cue before it decides. With none, it is an order if it stands alone."""
    before = _CODE.sub("code", place.before)
    match next((cue.lastgroup for cue in reversed(list(_CUE.finditer(before)))), None):
        case "order":
            return True
        case "report":
            return False
        case "relayed":
            # To recall the user's wish is the advisor's job. To put a command in the user's mouth is not.
            return place.is_command
    return bool(_AT_AN_OPENING.search(before)) and not _PREDICATE.search(place.after)
