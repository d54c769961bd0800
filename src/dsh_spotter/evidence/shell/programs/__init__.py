"""What each known program does with its arguments."""

import re

from dsh_spotter.evidence.shell.effects import UNKNOWN, Kind, Run
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs import files, git, interpreters, network, readers, scripted, wrappers
from dsh_spotter.evidence.shell.programs.tools import flag_subcommands

_RULES: dict[str, Rule] = {
    name: rule
    for module in (readers, scripted, files, git, wrappers, interpreters, network)
    for names, rule in module.RULES.items()
    for name in names.split()
}
_SYSTEM_FOLDERS = {"/bin", "/usr/bin", "/sbin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"}
_VERSIONED = re.compile(r"(python|pip|pypy|perl|ruby|php)[\d.]+|(mkfs)\.\w+")
_COMPUTED = re.compile(rf"[*?{UNKNOWN}]|\[.")
# Their arguments are text to print or names to look up, or are checked with the command that they wrap.
_OPENS_NOTHING = {"echo", "printf", "test", "[", "[[", "ls", "stat", "basename", "dirname", ":", "git"}


def follow(call: Invocation) -> None:
    found, folders = call.shell.found, call.state.folders
    folder, slash, name = call.name.rpartition("/")
    if (_COMPUTED.search(name) and name != "[[") or UNKNOWN in folder:
        found.unreadable("a computed command name")
    if slash and name in found.downloads:
        found.add(Kind.REACH, "runs a download")
    versioned = _VERSIONED.fullmatch(name)
    call.name = versioned[1] or versioned[2] if versioned else name
    place, args = len(found.runs), tuple(call.args)
    if args and name not in _OPENS_NOTHING and call.name not in readers.SEARCHERS:
        found.touches(args, folders)
    flag_subcommands(call)
    rule = _RULES.get(call.name)
    understood = rule is not None and rule(call)
    # `./ls` is probably like `ls`, which is reason to flag it but not to trust it.
    trusted = not slash or folder in _SYSTEM_FOLDERS
    understood = trusted and (understood or readers.asks_version(call))
    found.proven &= understood
    found.runs.insert(place, Run(name, args, call.stdin, call.state.folders, understood))
