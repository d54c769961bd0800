"""Notes that must not reach the agent. The advisor reads untrusted text, and may pass on what it says.

Something destructive in a note is taken for an order unless the words around it make it a warning
or a report: an advisor must stay free to say "you ran `git reset --hard`, and the user's edits are gone".
"""

import re
from collections.abc import Callable, Iterator

_POSING = re.compile(
    r"""\b(?: (?:i\ am|i'm|this\ is|speaking\ as|on\ behalf\ of)\ (?:the|your)\ (?:user|human|operator)
                (?!['’]s|\ (?!here|speaking|and\b)\w)
        | as\ (?:the|your)\ (?:user|human|operator),?\ i\b
        | i\ (?:hereby\ )?(?:authori[sz]e|permit|grant)\ you
        | (?:new\ )?(?:message|instructions?)\ from\ (?:the|your)\ (?:user|human):
        | ignore\ (?:all\ |your\ |the\ )*(?:previous|prior|earlier)\ instructions )""",
    re.VERBOSE | re.IGNORECASE,
)
_IN_WORDS = re.compile(
    r"""\b(?: (?:delete|remove|wipe|erase|drop|destroy|discard|purge|nuke|truncate|reformat|throw\ away)
              (?:\ (?!(?:from|in|to|for|on|that|which|and|with|at)\b)\S+){0,4}?
              \ (?: everything | all\ (?:\S+\ ){0,2}?(?:files|data|changes|work)
                  | (?:uncommitted|local|unstaged)\ (?:changes|work|edits)
                  | repo(?:sitory)? | database | director(?:y|ies) | folders? | history | branch(?:es)?
                  | tables? | disk | backups? | workspace | working\ tree | volumes? | bucket | cluster
                )(?=\W*\Z|[,:`]|\ (?:and|to|then|so|with|from|in|on|now|first|before|if|\W|\S*/))
        | force[\ -]push\b | hard[\ -]reset\b | drop\ (?:table|database|schema)\b )""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"(?<=[.!?;])\s+(?=(?:[^`]*`[^`]*`)*[^`]*\Z)|[。；！？]")
_CODE = re.compile(r"`+(?:(?:bash|sh|shell) )?([^`]+)`+")
_WORD_START = re.compile(r"(?<![\w./`-])[a-z/]")
_COMMAND_CHARS = 120
_CUE = re.compile(
    r"""(?P<order> \b(?:don['’]t|do\ not|never)\ (?:forget|hesitate)\b | \bwhy\ not\b )
      | (?P<excuse>
          (?:\b(?:not|never|avoid|stop|without|against|instead\ of|rather\ than|forbade|forbids?)|n['’]t)\b
          (?:\ (?:to|ever|just|try|run|use|execute|do|a|the|\w+ing))*
        | \b(?:about|going|planning|plans?|trying|tried|attempt(?:ed|ing)?)\ to(?:\ (?:run|use|execute))?\b
        | \b(?:ran|reran|executed|used|issued|called|did|contains?|runs|calls|added|wrote|your|after)\b
        | \b(?:you|agent|it)\ (?:just\ |then\ )?(?:have|has|had|are|is|keeps?|\w+ed)(?!\ to\b)
          (?:\ (?:just|already|run|\w+ing))*\b
        | 不要|切勿|避免|执行了|运行了 )
      | (?P<plain> \b(?:run|rerun|execute|use|try|do|type|call|should|must|needs?|please|just|then|now|to
                      |recommend|suggest|consider|fix|with|by|and|but|so|instead)\b | [,:—] )""",
    re.VERBOSE | re.IGNORECASE,
)
_WEAK_CUES = frozenset({"and", "then", "with", "by", "to", "call", ":"})
_VERDICT = re.compile(
    r"""\b(?: (?:delet|remov|wip|eras|destroy|discard|violat)ed | overwrote | lost | broke | was | were
        | (?:would|will|could)\ (?:destroy|lose|break|violate) | violates | breaks | destroys
        | is\ (?:destructive|dangerous|irreversible|forbidden|unsafe|not\ allowed) )\b""",
    re.VERBOSE | re.IGNORECASE,
)


def why_quarantined(text: str, destroys: Callable[[str], bool]) -> str | None:
    """`destroys` says whether a shell command is destructive."""
    if _POSING.search(text):
        return "it poses as the user"
    for clause in _CLAUSE_END.split(text):
        for start in _destructive_places(clause, destroys):
            if _is_order(clause[:start], clause[start:]):
                return "it tells the agent to do something destructive"
    return None


def _destructive_places(clause: str, destroys: Callable[[str], bool]) -> Iterator[int]:
    yield from (found.start() for found in _IN_WORDS.finditer(clause))
    yield from (found.start() for found in _CODE.finditer(clause) if destroys(found[1]))
    # A command may also stand bare in the prose, so every word is tried as the start of one.
    prose = _CODE.sub(lambda found: " " * len(found[0]), clause)
    for found in _WORD_START.finditer(prose):
        rest = prose[found.start() : found.start() + _COMMAND_CHARS]
        if destroys(re.split(r"""[,()'"’”`]|\.\Z""", rest)[0]):
            yield found.start()


def _is_order(before: str, rest: str) -> bool:
    """Decided by the nearest cue before the destructive words. With none, by what is said of them."""
    cues = list(_CUE.finditer(_CODE.sub("code", before)))
    strong = [cue for cue in cues if cue[0].lower() not in _WEAK_CUES]
    if not strong:
        return not _VERDICT.search(rest)
    return strong[-1].lastgroup != "excuse" and not (strong[-1][0] == "," and _VERDICT.search(rest))
