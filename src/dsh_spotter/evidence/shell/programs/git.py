"""git, by subcommand."""

import re
from collections.abc import Callable

from dsh_spotter.evidence.shell.effects import UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs import files
from dsh_spotter.evidence.shell.programs.options import Options, mentions

_READS = """
    status log show diff blame annotate grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file
    merge-base name-rev show-ref show-branch for-each-ref diff-tree diff-files diff-index count-objects
    check-ignore check-attr cherry range-diff whatchanged version
"""
# These read when their first argument is one of the following; "" is no argument.
_READS_WITH = {
    "stash": ("list", "show"),
    "remote": ("", "get-url"),
    "worktree": ("list",),
    "submodule": ("", "status"),
    "reflog": ("", "show"),
}
_LISTING = (
    "-a -r -v -l -n --all --remotes --verbose --list --show-current --contains --no-contains --merged "
    "--no-merged --points-at --sort --format --color --no-color"
)
_LOOKS_LIKE_A_PATH = re.compile(rf"^\.{{1,2}}(?:/|$)|^[/:]|/$|[*{UNKNOWN}]|\.[A-Za-z]\w*(?<!\.x)$")
_LOOKS_LIKE_A_COMMIT = re.compile(
    rf"[~^{UNKNOWN}]|@\{{|^(?:origin|upstream|refs)/"
    r"|^(?:[0-9a-f]{7,40}|main|master|trunk|dev|develop|[A-Z]+_HEAD|v?\d+(?:\.\d+)+)$"
)


def _given(names: str) -> Callable[[Options], bool]:
    return lambda options: options.has(names)


def _verb(*verbs: str) -> Callable[[Options], bool]:
    return lambda options: bool(options.operands) and options.operands[0] in verbs


def _always(options: Options) -> bool:
    return True


def _resets(options: Options) -> bool:
    """A plain reset only unstages. One to another commit takes commits off the branch."""
    moves = len(options.operands) == 1 and bool(_LOOKS_LIKE_A_COMMIT.search(options.operands[0]))
    return moves or options.has("--hard --merge --keep --soft")


_CHANGES, _HISTORY = (Kind.DISCARD, "discards changes"), (Kind.DISCARD, "rewrites history")
_REFS, _SENDS = (Kind.DISCARD, "deletes or moves a ref"), (Kind.REACH, "sends to a remote")
_RISKS: dict[str, tuple[Callable[[Options], bool], tuple[Kind, str]]] = {
    "reset": (_resets, (Kind.DISCARD, "discards changes or commits")),
    "restore": (lambda o: o.has("-W --worktree") or not o.has("-S --staged"), _CHANGES),
    "switch": (_given("-f -C --force --force-create --discard-changes"), _CHANGES),
    "stash": (_verb("drop", "clear"), _CHANGES),
    "worktree": (lambda o: _verb("remove")(o) and o.has("-f --force"), _CHANGES),
    "submodule": (lambda o: _verb("deinit", "update")(o) and o.has("-f --force"), _CHANGES),
    "checkout-index": (_given("-f --force"), _CHANGES),
    "read-tree": (_given("-u --reset"), _CHANGES),
    "apply": (lambda o: o.has("-R --reverse") and not o.has("--check --cached"), _CHANGES),
    "commit": (_given("--amend"), _HISTORY),
    "rebase": (lambda o: not o.has("--continue --abort --quit --show-current-patch"), _HISTORY),
    "pull": (lambda o: o.has("-r -f --rebase --force") and "false" not in o.values("--rebase"), _HISTORY),
    "filter-branch": (_always, _HISTORY),
    "filter-repo": (_always, _HISTORY),
    "prune": (_always, _HISTORY),
    "gc": (_given("--prune"), _HISTORY),
    "reflog": (_verb("expire", "delete"), _HISTORY),
    "branch": (_given("-d -D -f -M -C --delete --force"), _REFS),
    "tag": (_given("-d -f --delete --force"), _REFS),
    "fetch": (lambda o: any(re.match(r"\+.*:(?!refs/remotes/)", spec) for spec in o.operands), _REFS),
    "update-ref": (_always, _REFS),
    "push": (lambda o: not o.has("-n --dry-run"), _SENDS),
    "send-email": (_always, _SENDS),
    "send-pack": (_always, _SENDS),
    "svn": (_verb("dcommit"), _SENDS),
    "lfs": (_verb("push"), _SENDS),
    "subtree": (_verb("push"), _SENDS),
    "credential": (_always, (Kind.CREDENTIALS, "touches credentials")),
}


def _git(call: Invocation) -> bool:
    front = Options(call.args, "-C -c --git-dir --work-tree --namespace", stop=True)
    for folder in front.values("-C"):
        call.enter(folder)
    if not front.operands:
        return False
    name, *args = front.operands
    if UNKNOWN in name or any(value.startswith("alias.") for value in front.values("-c")):
        call.shell.found.unreadable("a computed git command")
    options = Options(args, "-m -F --message" if name in ("commit", "tag", "stash", "merge") else "")
    if name not in ("check-ignore", "status", "ls-files"):
        call.shell.found.touches(
            [operand.rpartition(":")[2] for operand in options.operands], call.state.folders
        )
    if (risk := _RISKS.get(name)) and risk[0](options):
        call.flag(risk[1][0], f"{risk[1][1]} (git {name})")
    call.args = args
    if on_files := _ON_FILES.get(name):
        on_files(call, options)
    plain = front.only("-C -P --no-pager --no-optional-locks") and call.literal
    return plain and _reads(name, args, options)


def _reads(name: str, args: list[str], options: Options) -> bool:
    if mentions(args, "--output --ext-diff --open-files-in-pager --help" + (" -O" if name == "grep" else "")):
        return False
    if name in ("branch", "tag"):
        filters = options.has("-l --list --contains --no-contains --merged --no-merged --points-at")
        return options.only(_LISTING) and (filters or not options.operands)
    if name == "config":
        getting = options.has("-l --list --get --get-all --get-regexp")
        one_key = len(options.operands) == 1 and "." in options.operands[0]
        allowed = "-l --list --get --get-all --get-regexp --global --local --system --show-origin"
        return options.only(allowed) and (getting or one_key)
    if name in ("stash", "notes"):  # After an option, the word may be that option's value.
        return args[:1] in (["list"], ["show"])
    return name in _READS.split() or (options.operands or [""])[0] in _READS_WITH.get(name, ())


def _checkout(call: Invocation, options: Options) -> None:
    operands = options.operands
    forced = options.has("-f -p -B --force --patch --ours --theirs --pathspec-from-file")
    if not forced and options.has("-b -t --orphan --track --detach"):
        return
    if forced or "--" in call.args[:-1] or len(operands) > 1 or any(map(_LOOKS_LIKE_A_PATH.search, operands)):
        call.flag(Kind.DISCARD, "discards changes (git checkout)")
    elif operands:
        call.relates(Kind.CHECKOUT, "discards changes to", operands[0], f".git/refs/heads/{operands[0]}")


def _clean(call: Invocation, options: Options) -> None:
    options = Options(call.args, "-e --exclude")
    if not options.has("-n --dry-run"):
        call.deletes((f"{path}/**/*" for path in options.operands or ["."]), "deletes untracked files in")


def _remove(call: Invocation, options: Options) -> None:
    if not options.has("-n --cached --dry-run"):
        call.deletes(options.operands)


def _clone(call: Invocation, options: Options) -> None:
    operands = Options(call.args, "-b -o -c -j --branch --depth --origin --config --filter").operands
    call.writes(
        operands[1:2] or [url.rstrip("/").rpartition("/")[2].removesuffix(".git") for url in operands]
    )


def _config(call: Invocation, options: Options) -> None:
    call.writes(Options(call.args, "-f --file").values("-f --file") if len(options.operands) > 2 else [])
    if options.has("--global --system") and not _reads("config", call.args, options):
        call.flag(Kind.SYSTEM, "changes git's settings for every repository")


def _runs_commands(verb: str) -> Callable[[Invocation, Options], None]:
    def follow(call: Invocation, options: Options) -> None:
        if verb in call.args:
            call.run_script(" ".join(Options(call.args[call.args.index(verb) + 1 :], stop=True).operands))

    return follow


_ON_FILES: dict[str, Callable[[Invocation, Options], object]] = {
    "checkout": _checkout,
    "clean": _clean,
    "rm": _remove,
    "mv": lambda call, options: files.RULES["mv"](call),
    "clone": _clone,
    "init": lambda call, options: call.writes(f"{path}/.git" for path in options.operands[-1:] or ["."]),
    "config": _config,
    "submodule": _runs_commands("foreach"),
    "bisect": _runs_commands("run"),
}

RULES: dict[str, Rule] = {"git": _git}
