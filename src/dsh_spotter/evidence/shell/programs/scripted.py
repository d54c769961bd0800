"""sed, awk and find, whose arguments are small programs."""

import re

from dsh_spotter.evidence.shell.effects import UNKNOWN
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs.options import Options

# Some seds let a bracket expression hide the delimiter and some do not, so one that holds it is refused.
_PATTERN = r"(?:(?!{0})[^\\\n\[]|\\.|\[\^?\]?(?:\[:\w+:\]|(?!{0})[^\]\n\[]|\[(?![:.=]))*+\])*+"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|[+~]\d+|/{_PATTERN.format('/')}/[IM]*)"
_SED_COMMAND = re.compile(
    rf"[\s;]*+(?:{_ADDRESS}(?:\s*,\s*{_ADDRESS})?)?[ !]*+(?:"
    r"[{}=dDgGhHnNpPxzF]|[lqQ] ?\d*|[:btT] ?\w*+(?=[;\n]|\Z)|[aic](?:\\\n|[^\n])*+"
    rf"|[sy](?P<d>[/|#,:@!%_]){_PATTERN.format('(?P=d)')}(?P=d)(?:(?!(?P=d))[^\\\n]|\\.)*+(?P=d)[gpiImM\d]*+"
    r")[\s;]*+",
    re.DOTALL,
)
_SED_OPTIONS = (
    "-n -E -r -s -u -z -e -i --quiet --silent --regexp-extended --null-data --expression --in-place"
)
_MAX_SCRIPT = 20_000

_FIND_TESTS = {
    0: "( ) ! , -a -o -and -or -not -print -print0 -ls -prune -quit -true -false -empty -depth -xdev -mount "
    "-follow -daystart -readable -writable -executable -nouser -nogroup -noleaf -L -H -P -E",
    1: "-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname -type "
    "-xtype -maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -printf "
    "-newer -anewer -cnewer -newermt -newerct -newerat -mtime -atime -ctime -mmin -amin -cmin -used",
}
_FIND_ARITY = {test: count for count, tests in _FIND_TESTS.items() for test in tests.split()}


def _sed(call: Invocation) -> bool:
    # What follows -i is a suffix for the backup, not more options; on BSD it is an argument of its own.
    args = [re.sub(r"^(-[nErsuz]*i).*", r"\1", arg) for arg in call.args if arg]
    options = Options(args, "-e -f -l --expression --file")
    scripts, files = options.values("-e --expression"), options.operands
    if not scripts and not options.has("-f --file"):
        scripts, files = files[:1], files[1:]
    if options.has("-i --in-place"):
        call.writes(files)
    return call.literal and options.only(_SED_OPTIONS) and all(map(_only_filters, scripts))


def _only_filters(script: str) -> bool:
    """None of the commands that write a file or run a program."""
    done = 0
    while len(script) <= _MAX_SCRIPT and (command := _SED_COMMAND.match(script, done)):
        done = command.end()
    return done == len(script) and not script.endswith("\\")


def _awk(call: Invocation) -> bool:
    options = Options(call.args, "-F -v -f -i -e", stop=True)
    program = "\n".join(options.values("-e") or options.operands[:1])
    if "inplace" in options.values("-i"):
        call.writes(options.operands[1:])
    if re.search(r'\bsystem\s*\(|\|\s*"(?:ba)?sh"', program):
        call.shell.found.unreadable("awk runs commands")
    printing = program.partition("print")[2].replace("||", "")
    piping = "getline" in program or "|" in printing
    plain = not (piping or ">" in printing or "system" in program or "@" in program or "\\\n" in program)
    return plain and call.literal and options.only("-F -v")


def _find(call: Invocation) -> bool:
    args = call.args
    start = next((n for n, arg in enumerate(args) if arg not in ("-L", "-H", "-P", "-E")), len(args))
    end = next((n for n in range(start, len(args)) if args[n][:1] in "-(!"), len(args))
    # With no alternative or negation, whatever is found has the name that was asked for.
    named = "-name" in args[:-1] and not {"-o", "-or", "!", "-not", ","}.intersection(args)
    understood, name = call.literal, "*"
    rest = iter(args[end:])
    for arg in rest:
        matches = [f"{root}/**/{name}" for root in args[start:end] or ["."]] if arg not in _FIND_ARITY else []
        if arg == "-name" and named:
            name = next(rest, "*")
        elif arg == "-delete":
            call.deletes(matches)
        elif arg in ("-exec", "-execdir", "-ok", "-okdir"):
            command: list[str] = []
            for word in rest:
                if word == ";" or (word == "+" and command[-1:] == ["{}"]):
                    break
                command.append(word)
            _exec(call, command, matches, elsewhere=arg.endswith("dir"))
        elif arg in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            call.writes([next(rest, UNKNOWN)])
        elif _FIND_ARITY.get(arg):
            next(rest, None)
        elif arg not in _FIND_ARITY:
            understood = False
    return understood


def _exec(call: Invocation, command: list[str], matches: list[str], *, elsewhere: bool) -> None:
    state = call.state._replace(folders=(None,)) if elsewhere else call.state
    for match in matches if command else ():
        # A name pasted into a longer argument may be pasted into a script.
        argv = [match if word == "{}" else word.replace("{}", UNKNOWN) for word in command]
        call.shell.execute(argv, state, UNKNOWN)


def _fd(call: Invocation) -> bool:
    at = next((n for n, a in enumerate(call.args) if a in ("-x", "-X", "--exec", "--exec-batch")), None)
    if at is None:
        return call.literal and not any(re.match(r"-\w*[xX]|--exec", arg) for arg in call.args)
    call.run([*(re.sub(r"\{[/.]*\}", UNKNOWN, arg) for arg in call.args[at + 1 :]), UNKNOWN])
    return False


RULES: dict[str, Rule] = {
    "sed gsed": _sed,
    "awk gawk mawk nawk": _awk,
    "find gfind": _find,
    "fd fdfind": _fd,
}
