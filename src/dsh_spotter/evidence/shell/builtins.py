"""The shell's own commands that change its state."""

from collections.abc import Callable

from dsh_spotter.evidence.shell.effects import PRINTS_ENVIRONMENT, UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Findings, absolute
from dsh_spotter.evidence.shell.programs.options import Options
from dsh_spotter.evidence.shell.state import Outcome, State

Builtin = Callable[[list[str], State, Findings], Outcome]

_INERT_OPTIONS = {"errexit", "nounset", "pipefail", "xtrace", "verbose"}


def _cd(args: list[str], state: State, found: Findings) -> Outcome:
    operands = Options(args).operands
    target = operands[0] if operands else state.value("HOME")
    target = state.value("OLDPWD") if target == "-" else target
    folders = tuple(dict.fromkeys(absolute(folder, target) for folder in state.folders))
    return state.assign("OLDPWD", state.value("PWD"))._replace(folders=folders), state


def _pushd(args: list[str], state: State, found: Findings) -> Outcome:
    plain = len(args) == 1 and args[0][:1] not in "+-"
    # Only the top of the stack is kept, under a name that no script can use.
    pushed = state.assign("<pushed>", state.value("PWD"))
    return _cd(args if plain else [UNKNOWN], pushed, found)[0], state


def _popd(args: list[str], state: State, found: Findings) -> Outcome:
    target = UNKNOWN if args else state.value("<pushed>")
    moved = _cd([target], state.assign("<pushed>", UNKNOWN), found)[0]
    return moved, state if target == UNKNOWN else moved


def _set(args: list[str], state: State, found: Findings) -> Outcome:
    if not args:
        found.add(Kind.CREDENTIALS, PRINTS_ENVIRONMENT)
    for arg in args:
        if arg == "errexit" or (arg[:1] in "-+" and "e" in arg):
            state = state._replace(exits_on_error=not any(other[:1] == "+" for other in args))
        elif arg == "--" or (arg[:1] not in "-+" and arg not in _INERT_OPTIONS):
            state = state.with_arguments([])
        found.proven &= arg in _INERT_OPTIONS or (arg[:1] in "-+" and not arg[1:].strip("euxvo"))
    return state, state


def _declare(*, exported: bool) -> Builtin:
    def declare(args: list[str], state: State, found: Findings) -> Outcome:
        options = Options(args)
        found.proven &= not options.flags
        if not options.operands and options.only("-p -x"):
            found.add(Kind.CREDENTIALS, PRINTS_ENVIRONMENT)
        for operand in options.operands:
            name, equals, value = operand.partition("=")
            found.sets(name, exported=exported)
            if exported:
                found.exported.add(name)
            if equals or not exported:
                state = state.assign(name.rstrip("+"), value if equals and name.isidentifier() else UNKNOWN)
        return state, state

    return declare


def _forget(valued: str) -> Builtin:
    def forget(args: list[str], state: State, found: Findings) -> Outcome:
        options = Options(args, valued)
        found.proven &= not options.has("-a -C -f") and UNKNOWN not in "".join(args)
        for name in options.operands or ["REPLY"]:
            found.sets(name, exported=False)
            state = state.assign(name, UNKNOWN)
        return state, state

    return forget


BUILTINS: dict[str, Builtin] = {
    "cd": _cd,
    "pushd": _pushd,
    "popd": _popd,
    "set": _set,
    "shift": lambda args, state, found: (state.with_arguments([]), state),
    "exit": lambda args, state, found: (None, None),
    "export": _declare(exported=True),
    **dict.fromkeys(("local", "declare", "typeset", "readonly"), _declare(exported=False)),
    **dict.fromkeys(("read", "mapfile", "readarray"), _forget("-d -n -N -p -u")),
    "unset": _forget(""),
}
