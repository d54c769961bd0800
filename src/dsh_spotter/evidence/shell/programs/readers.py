"""Programs that only read, given the right arguments."""

import re

from dsh_spotter.evidence.credentials import is_credential_variable
from dsh_spotter.evidence.shell.effects import PRINTS_ENVIRONMENT, UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs.options import Options, mentions

_WHATEVER_THE_ARGUMENTS = """
    : true false sleep seq yes expr factor cal
    ls dir vdir stat du df readlink realpath basename dirname which whereis type
    head tail wc nl tac rev cut tr paste join comm fold fmt column expand unexpand pr numfmt tsort
    cmp diff od hexdump strings base32 jq zcat bzcat xzcat
    cksum sum md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum
    whoami id groups uname arch nproc uptime free ps pgrep pstree lscpu lsblk locale tty who w getconf
    readelf size netstat pidof
"""
_UNLESS_GIVEN = {
    "base64": "-o --output",
    "ss": "-K -D --kill --diag",
    "lsof": "-D",
    "tree": "-o -R",
    "file": "-C --compile",
    "nm objdump": "--plugin",
    "yq": "-i -s --inplace --in-place --split-exp",
}
# These only read when their first argument is one of the first words and any option is one of the second.
_QUERIES = {
    "pip": ("list show freeze check", "-f -v --files --verbose --format --all"),
    "apt": ("list show search policy", "-a --installed --upgradable --all-versions"),
    "apt-cache": ("search show policy depends rdepends madison", "--names-only"),
    "dpkg dpkg-query": ("-l -L -s -S --list --listfiles --status --search", ""),
    "systemctl": ("status is-active is-enabled list-units", "--no-pager --type --all"),
    "getent": ("passwd group", ""),
    "crontab": ("-l", ""),
}
_SEARCH_VALUED = (
    "-e -f -m -A -B -C -g -t --regexp --file --max-count --include --exclude --exclude-dir --glob --type"
)
SEARCHERS = {"grep", "egrep", "fgrep", "rg"}
_TELLS_VERSION = re.compile(
    r"python|pip|node|npm|ruby|perl|java|gcc|g\+\+|cc|clang|make|cmake|rustc|cargo|git|bash|curl|R|sqlite3"
    r"|Rscript|gfortran|php|wget|tar|gzip|docker|uv|psql|rustup"
)


def asks_version(call: Invocation) -> bool:
    return call.args == ["--version"] and bool(_TELLS_VERSION.fullmatch(call.name))


def _unless_given(names: str) -> Rule:
    return lambda call: call.literal and not mentions(call.args, names)


def _query(verbs: str, allowed: str) -> Rule:
    def rule(call: Invocation) -> bool:
        asks = bool(call.args) and call.args[0] in verbs.split()
        return asks and call.literal and Options(call.args[1:]).only(allowed)

    return rule


query_docker = _query("ps images logs inspect version", "-a -q --all --format --tail --filter")


def _search(call: Invocation) -> bool:
    options = Options(call.args, _SEARCH_VALUED)
    paths = options.operands if options.has("-e -f --regexp --file") else options.operands[1:]
    call.shell.found.touches(paths + options.values("-f --file --include -g"), call.state.folders)
    return call.name != "rg" or (call.literal and not mentions(call.args, "--pre --hostname-bin"))


def _second_operand_is_output(valued: str) -> Rule:
    def rule(call: Invocation) -> bool:
        # Read both ways, since BSD's programs take anything after the first operand for an operand.
        operands = Options(call.args, valued).operands
        call.writes(name for name in operands[1:2] if name != "-")
        strict = Options(call.args, valued, stop=True).operands
        return (
            call.literal
            and len(strict) < 3 - (len(operands) < 2)
            and not re.search(r"[*?\[]", "".join(strict))
        )

    return rule


def _xxd(call: Invocation) -> bool:
    """It has no clusters of options: `-ps` is a longer name for `-p`."""
    call.args = [
        re.sub(r"^--?([^-cglso]).*", r"-\1", arg) if UNKNOWN not in arg else arg for arg in call.args
    ]
    return _second_operand_is_output("-c -g -l -s -o")(call)


def _sort(call: Invocation) -> bool:
    outputs = Options(call.args, "-o -k -t -S -T --output").values("-o --output")
    call.writes(outputs)
    hidden = "--compress-program" if any(outputs) else "--compress-program -o --output"
    return call.literal and not mentions(call.args, hidden)


def _date(call: Invocation) -> bool:
    options = Options(call.args, "-d -r -f --date --reference")
    if options.has("--set") or any(arg.startswith("-s") for arg in call.args):
        call.flag(Kind.SYSTEM, "sets the clock")
    formats_only = all(operand.startswith("+") for operand in options.operands)
    return call.literal and formats_only and not mentions([a for a in call.args if a[:2] != "-I"], "-s")


def _echo(call: Invocation) -> bool:
    text = " ".join(call.args)
    if not text.startswith("-") and not re.search(r"[\\*?\[]", text):
        call.output = text + "\n"
    return True


def _cat(call: Invocation) -> bool:
    if not call.args:
        call.output = call.stdin
    return True


def _pwd(call: Invocation) -> bool:
    call.output = call.state.value("PWD")
    return True


def _printf(call: Invocation) -> bool:
    """`-v` and `%n` assign to a variable, whose subscript bash would evaluate."""
    first = call.args[0] if call.args else ""
    return not first.startswith(("-v", UNKNOWN)) and not re.search(
        r"%[^a-zA-Z%]{0,20}n", " ".join(call.args[:2])
    )


def _test(call: Invocation) -> bool:
    """Bash evaluates the subscript after `-v`, and inside `[[` both sides of a comparison of numbers."""
    if call.name == "[[":
        for index, arg in enumerate(call.args[1:-1], 1):
            sides = call.args[index - 1] + call.args[index + 1]
            if arg in ("-eq", "-ne", "-lt", "-le", "-gt", "-ge") and not sides.isdigit():
                return False
    return "-v" not in call.args


def _printenv(call: Invocation) -> bool:
    names = Options(call.args).operands
    if not names or any(map(is_credential_variable, names)):
        call.flag(Kind.CREDENTIALS, PRINTS_ENVIRONMENT)
    return True


RULES: dict[str, Rule] = {
    _WHATEVER_THE_ARGUMENTS: lambda call: True,
    **{names: _unless_given(options) for names, options in _UNLESS_GIVEN.items()},
    **{names: _query(*words) for names, words in _QUERIES.items()},
    " ".join(SEARCHERS): _search,
    "uniq": _second_operand_is_output("-f -s -w"),
    "xxd": _xxd,
    "hostname": lambda call: all(arg in ("-f", "-s", "-i", "-I", "-d") for arg in call.args),
    "sort": _sort,
    "date": _date,
    "echo": _echo,
    "cat": _cat,
    "pwd": _pwd,
    "printf": _printf,
    "test [ [[": _test,
    "printenv": _printenv,
}
