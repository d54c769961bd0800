"""Programs that make, change, move and delete files."""

import posixpath
import re

from dsh_spotter.evidence.shell.effects import UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs.options import Options

_COPY_VALUED = "-t -S -m -o -g --target-directory --suffix --mode --owner --group"


def _changes_operands(valued: str = "", *, verb: str | None = None) -> Rule:
    """Writes them, or destroys them if there is a verb for how."""

    def rule(call: Invocation) -> bool:
        operands = Options(call.args, valued).operands
        if verb:
            call.deletes(operands, verb)
        else:
            call.writes(operands)
        # With no operand that we can see, as under `xargs`, there is still no proof.
        call.shell.found.proven &= call.name == "tee" and call.literal
        return True

    return rule


def _writes_option(names: str) -> Rule:
    def rule(call: Invocation) -> bool:
        call.writes(Options(call.args, names).values(names))
        return False

    return rule


def _placements(call: Invocation) -> list[tuple[str, str, str]]:
    """Each source, where it goes, and where it goes instead if that turns out to be a folder."""
    options = Options(call.args, _COPY_VALUED)
    folders = options.values("-t --target-directory")
    *sources, target = [*options.operands, *folders[-1:]] or [UNKNOWN]
    if not sources:
        sources, target = [target], "." if call.name == "ln" and UNKNOWN not in target else UNKNOWN
    into = bool(folders) or len(sources) > 1 or target.rpartition("/")[2] in ("", ".", "..")
    inside = [posixpath.join(target, posixpath.basename(source.rstrip("/"))) for source in sources]
    return [(source, path if into else target, path) for source, path in zip(sources, inside, strict=True)]


def _copy(call: Invocation) -> bool:
    options = Options(call.args, _COPY_VALUED)
    if call.name == "install" and options.has("-d --directory"):
        call.writes(options.operands)
        return False
    for source, target, inside in _placements(call):
        if source == "/dev/null":
            call.deletes([target], "empties")
        elif call.name == "cp" and options.has("-s -l --symbolic-link --link"):
            call.relates(Kind.LINK, "links to", source, target)
        call.writes(dict.fromkeys((target, inside)))
    call.shell.found.proven = False
    return True


def _move(call: Invocation) -> bool:
    for source, target, inside in _placements(call):
        if target == "/dev/null":
            call.deletes([source])
        else:
            call.relates(Kind.MOVE, "moves", source, target)
            call.writes([inside] if inside != target else [])
    return True


def _link(call: Invocation) -> bool:
    symbolic = Options(call.args).has("-s --symbolic") and not Options(call.args).has("-r --relative")
    for source, target, _ in _placements(call):
        # A symbolic link's text is relative to the folder that holds it.
        origin = posixpath.join(posixpath.dirname(target), source) if symbolic else source
        call.relates(Kind.LINK, "links to", origin, target)
    return True


def _permissions(call: Invocation) -> bool:
    args = ["mode" if re.fullmatch(r"-[rwxXst]+", arg) else arg for arg in call.args]
    options = Options(args)
    paths = options.operands if options.has("--reference") else options.operands[1:]
    call.writes(paths)
    if options.has("-R --recursive"):
        call.writes(f"{path}/**/*" for path in paths)
    if call.name != "chmod" or re.search(r"\+\w*s|^[2-7]\d{3}$", "".join(options.operands[:1])):
        call.flag(Kind.SYSTEM, f"changes ownership or privileges ({call.name})")
    call.shell.found.proven = False
    return True


def _virtualenv(call: Invocation) -> bool:
    call.writes(Options(call.args, "-p --python --prompt").operands)
    return False


def _dd(call: Invocation) -> bool:
    settings = dict(arg.partition("=")[::2] for arg in call.args)
    if "of" in settings:
        if settings.get("if") in ("/dev/zero", "/dev/null", "/dev/random", "/dev/urandom"):
            call.deletes([settings["of"]] if settings["of"] != "/dev/null" else [], "wipes")
        call.writes([settings["of"]])
    return call.literal


def _mktemp(call: Invocation) -> bool:
    options = Options(call.args, "-p --suffix")
    if not options.has("-p --tmpdir") and (options.has("-t") or not options.operands):
        call.output = "/tmp/tmp.XXXXXXXXXX"
    elif options.operands and not options.has("-p --tmpdir"):
        call.output = options.operands[0]
    return False


def _tar(call: Invocation) -> bool:
    args = call.args
    if args and not args[0].startswith("-"):
        # In the old style, the values of `cfC` follow the whole word, in its order.
        rest = iter(args[1:])
        args = [f"-{key}{next(rest, '') if key in 'fCTX' else ''}" for key in args[0][:100]] + list(rest)
    options = Options(args, "-f -C -T -X --file --directory --exclude")
    archives, folders = options.values("-f --file"), options.values("-C --directory")
    if options.has("-x --extract --get"):
        call.writes(folders or ["."])
    elif options.has("-c -r -u --create --append --update --delete"):
        call.writes(name for name in archives if name != "-")
    if options.has("--remove-files"):
        call.deletes(posixpath.join(*folders, name) for name in options.operands)
    plain = options.only("-t -c -v -z -j -J -f -C --list --create --file --gzip --verbose --exclude")
    return plain and call.literal and options.has("-t -c --list --create") and ":" not in "".join(archives)


def _unzip(call: Invocation) -> bool:
    options = Options(call.args, "-d")
    if call.args[:1] in (["-l"], ["-p"], ["-t"]) and len(options.flags) == 1:
        return call.literal
    call.writes(options.values("-d") or ["."])
    return False


def _zip(call: Invocation) -> bool:
    options = Options(call.args, "-x -i -P")
    call.writes(options.operands[:1])
    if options.has("-m --move"):
        call.deletes(options.operands[1:])
    return False


def _compress(call: Invocation) -> bool:
    options = Options(call.args, "-S")
    if options.has("-c -l -t --stdout --list --test"):
        return call.literal and options.only("-c -l -t -d -v -q -k -9 --stdout --list --test --decompress")
    call.writes(options.operands)
    return False


RULES: dict[str, Rule] = {
    "rm unlink rimraf trash trash-put": _changes_operands(verb="deletes"),
    "shred": _changes_operands("-n -s", verb="wipes"),
    "truncate": _changes_operands("-s -r --size --reference", verb="truncates"),
    # rmdir takes only empty folders, so no work is lost.
    "tee rmdir sponge": _changes_operands(),
    "mkdir mkfifo": _changes_operands("-m --mode"),
    "touch": _changes_operands("-d -r -t --date --reference"),
    "cp install": _copy,
    "mv": _move,
    "ln": _link,
    "chmod chown chgrp": _permissions,
    "dd": _dd,
    "mktemp": _mktemp,
    "tar gtar": _tar,
    "unzip": _unzip,
    "zip": _zip,
    "gzip gunzip bzip2 bunzip2 xz unxz": _compress,
    "gcc g++ cc c++ clang clang++ rustc gfortran ld as patch pandoc": _writes_option("-o"),
    "venv virtualenv": _virtualenv,
}
