"""Shells, other interpreters, database clients, and Spotter itself."""

import posixpath
import re

from dsh_spotter.evidence.credentials import is_credential_path, may_name_credentials
from dsh_spotter.evidence.shell.effects import UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs.inline import follow_code
from dsh_spotter.evidence.shell.programs.options import Options

_LOSES_DATA = re.compile(
    r"\b(?:drop\s+(?:table|database|schema|column|keyspace)|truncate\s+\w|delete\s+from|flush(?:all|db)\b"
    r"|dropDatabase|deleteMany)|\.drop\(",
    re.IGNORECASE,
)
_QUERY = re.compile(
    r"(?:explain\s+query\s+plan\s+)?select\b.*|\.(?:schema|tables|indexes|indices)[\w %]*"
    r"|pragma\s+(?:table_x?info|index_list|index_info|foreign_key_list)\([\w'\"]+\)",
    re.IGNORECASE | re.DOTALL,
)
_SQLITE_SIDE_EFFECT = re.compile(r"\b(?:writefile|edit|eval|load_extension|optimize|fts3_\w+)\b", re.I)
_SQLITE_SWITCHES = {"readonly", "header", "noheader", "column", "csv", "json", "line", "table", "box"}


def _program_file(call: Invocation, name: str) -> bool:
    """Notes a program that was downloaded. True if it comes from a pipe."""
    piped = name in ("-", "/dev/stdin") or name.startswith("/dev/fd/")
    source = "-" if piped and (call.stdin == UNKNOWN or name != "-") else posixpath.basename(name)
    if source in call.shell.found.downloads and (source != "-" or UNKNOWN in call.stdin):
        call.flag(Kind.REACH, "runs a download")
    return piped


def _shell(call: Invocation) -> bool:
    options = Options(call.args, "-o -O --rcfile --init-file", stop=True)
    first, *rest = options.operands or ["-"]
    if first.startswith("+"):
        call.shell.found.unreadable("unusual shell options")
    elif options.has("-c"):
        if UNKNOWN in first and "-" in call.shell.found.downloads:
            call.flag(Kind.REACH, "runs a download")
        call.run_script(first, rest[1:])
        # Other shells, and login shells, read start-up files and have syntax of their own.
        return call.name in ("sh", "bash") and options.only("-c -e -u -x")
    elif options.has("-n --version --help"):
        return False
    elif _program_file(call, "-" if options.has("-s") else first):
        call.run_script(UNKNOWN if first.startswith("/dev/fd/") else call.stdin)
    return False


def _source(call: Invocation) -> bool:
    if call.args and _program_file(call, call.args[0]):
        call.shell.script(call.stdin if call.args[0] == "/dev/stdin" else UNKNOWN, call.state, UNKNOWN)
    return False


def _interpreter(inline: str, valued: str = "") -> Rule:
    """`inline` names the options whose value is a program."""

    def rule(call: Invocation) -> bool:
        options = Options(call.args, f"{inline} {valued}", stop=True)
        code = options.values(inline)
        if call.name in ("perl", "ruby") and any(re.match(r"-[\dpnlaw]*i", arg) for arg in call.args):
            call.writes(Options([a for a in call.args if not re.match(r"-\w*i\.", a)], inline).operands)
        if not code and _program_file(call, (options.operands or ["-"])[0]):
            code = [call.stdin]
            if may_name_credentials(call.stdin) and is_credential_path(call.stdin):
                call.flag(Kind.CREDENTIALS, "touches credentials: a script that names them")
        for text in code:
            follow_code(call, text)
        return False

    return rule


def _python(call: Invocation) -> bool:
    for index, arg in enumerate(call.args):
        if module := re.fullmatch(r"-[BEIOPSsu]*m(.*)", arg):
            argv = [module[1], *call.args[index + 1 :]] if module[1] else call.args[index + 1 :]
            call.run(argv)
            return False
        if arg == "-c" or (not arg.startswith("-") and call.args[index - 1] not in ("-W", "-X")):
            if arg.endswith(("manage.py", "setup.py", "/spotter", "dsh_spotter/__main__.py")):
                call.run(["spotter" if "spotter" in arg[-25:] else arg, *call.args[index + 1 :]])
            break
    return _interpreter("-c", "-W -X")(call)


def _database(call: Invocation) -> bool:
    if _LOSES_DATA.search(" ".join((*call.args, call.stdin))):
        call.flag(Kind.DISCARD, f"deletes stored data ({call.name})")
    return False


def _sqlite(call: Invocation) -> bool:
    _database(call)
    args = [arg for arg in call.args if not arg.startswith("-") or arg.lstrip("-") not in _SQLITE_SWITCHES]
    if len(args) < 2 or args[0].startswith(("-", "file:")) or not call.literal:
        return False
    call.shell.found.change(Kind.QUERY, "queries", args[0], call.state.folders)
    statements = [statement.strip() for arg in args[1:] for statement in arg.split(";")]
    plain = all(map(_QUERY.fullmatch, filter(None, statements)))
    return plain and not _SQLITE_SIDE_EFFECT.search(" ".join(args[1:]))


def _powershell(call: Invocation) -> bool:
    call.shell.found.unreadable("PowerShell")
    return False


def _spotter(call: Invocation) -> bool:
    options = Options(call.args)
    name, verb, *_ = [*options.operands, "", ""]
    changes = {
        "config": verb in ("set", "import") or UNKNOWN in verb,
        "log": options.has("--prune") or not call.literal,
        "install": True,
        "uninstall": True,
    }
    if call.args[-1:] == ["--help"] and len(options.flags) == 1 and "--" not in call.args:
        return False
    if changes.get(name, UNKNOWN in name):
        call.flag(Kind.SPOTTER, f"runs spotter {name} {verb if name == 'config' else ''}".strip())
    return False


RULES: dict[str, Rule] = {
    "sh bash dash zsh ksh ash fish csh tcsh": _shell,
    "source .": _source,
    "python pypy": _python,
    "node nodejs": _interpreter("-e -p --eval --print", "-r --require"),
    "perl ruby": _interpreter("-e -E", "-I -M -r"),
    "php": _interpreter("-r", "-d"),
    "sqlite3": _sqlite,
    "psql mysql mariadb duckdb mongo mongosh redis-cli cqlsh clickhouse-client sqlcmd": _database,
    "pwsh powershell": _powershell,
    "spotter dsh-spotter dsh_spotter dsh_spotter.cli dsh_spotter.__main__": _spotter,
}
