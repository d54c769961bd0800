"""Programs that run another command."""

import re

from dsh_spotter.evidence.shell.effects import PRINTS_ENVIRONMENT, UNKNOWN, Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs import readers
from dsh_spotter.evidence.shell.programs.options import Options

_UV_VALUED = "-p -w --python --with --from --project --directory --extra --group --package --env-file --index"
_CONTAINER_VALUED = (
    "-e -f -p -u -v -w --env --env-file --mount --name --network --platform --user --volume --workdir"
)
# The words that make a tool run a command, and its options that take a value.
_LAUNCHERS = {
    "uv": ("run|tool run", _UV_VALUED),
    "uvx": ("", _UV_VALUED),
    "pipx": ("run", "--spec --python"),
    "poetry pipenv pdm hatch rye pixi": ("run", ""),
    "conda mamba micromamba": ("run", "-n -p --name --prefix"),
    "npx bunx pnpx": ("", "-p --package"),
    "npm pnpm yarn": ("exec|dlx", "-p --package"),
    "bundle": ("exec", ""),
}


def _wrapper(valued: str = "", switches: str = "", *, skip: int = 0, inert: bool = True) -> Rule:
    """`skip` counts the operands before the command. An inert wrapper does nothing else of note."""

    def rule(call: Invocation) -> bool:
        options = Options(call.args, valued, stop=True)
        call.run(options.operands[skip:])
        own = call.args[: len(call.args) - len(options.operands[skip:])]
        return inert and options.only(f"{valued} {switches}") and UNKNOWN not in "".join(own)

    return rule


def _launcher(verbs: str, valued: str) -> Rule:
    def rule(call: Invocation) -> bool:
        words = Options(call.args, valued, stop=True).operands
        for verb in map(str.split, verbs.split("|")):
            if words[: len(verb)] == verb and (
                argv := Options(words[len(verb) :], valued, stop=True).operands
            ):
                call.run([re.sub(r"(?<=\w)(?:@|==|\[).*", "", argv[0]), *argv[1:]])
        return False

    return rule


def _container(call: Invocation) -> bool:
    """Mounts are not followed: an absolute path inside is taken for the same path outside."""
    words = Options(call.args, _CONTAINER_VALUED, stop=True).operands
    if words[:1] in (["compose"], ["container"]):
        words = Options(words[1:], f"{_CONTAINER_VALUED} --file --profile", stop=True).operands
    if words[:1] in (["exec"], ["run"]):
        call.state = call.state._replace(folders=(None,))
        call.run(Options(words[1:], _CONTAINER_VALUED, stop=True).operands[1:])
    return readers.query_docker(call)


def _tmux(call: Invocation) -> bool:
    verb, *rest = Options(call.args, "-L -S -f", stop=True).operands or [""]
    if verb in ("new", "new-session", "new-window", "neww", "split-window"):
        call.run_script(" ".join(Options(rest, "-c -e -n -s -t -x -y", stop=True).operands))
    return False


def _with_assignments(call: Invocation, argv: list[str]) -> list[str]:
    count = next((n for n, word in enumerate(argv) if not re.match(r"[^=/]+=", word)), len(argv))
    for word in argv[:count]:
        name, _, value = word.partition("=")
        call.shell.found.sets(name, exported=True)
        call.shell.found.exported.add(name)
        call.state = call.state.assign(name, value)
    return argv[count:]


def _env(call: Invocation) -> bool:
    args = ["-i", *call.args[1:]] if call.args[:1] == ["-"] else call.args
    options = Options(args, "-u -C -S --unset --chdir --split-string", stop=True)
    for folder in options.values("-C --chdir"):
        call.enter(folder)
    if split := options.values("-S --split-string"):
        call.run_script(" ".join(split + options.operands))
    elif argv := _with_assignments(call, options.operands):
        call.run(argv)
    else:
        call.flag(Kind.CREDENTIALS, PRINTS_ENVIRONMENT)
    return options.only("-i -u -0 -C --unset --chdir") and call.literal


def _cross_env(call: Invocation) -> bool:
    call.run(_with_assignments(call, call.args))
    return False


def _as_another_user(call: Invocation) -> bool:
    call.flag(Kind.SYSTEM, f"runs as another user ({call.name})")
    if call.name in ("su", "runuser") and (
        scripts := Options(call.args, "-c --command").values("-c --command")
    ):
        call.run_script(scripts[0])
        return True
    options = Options(call.args, "-u -g -p -C -D -h -U --user --group --chdir", stop=True)
    for folder in options.values("-D --chdir"):
        call.enter(folder)
    shell = ["sh"] if call.name == "su" or options.has("-s -i") else []
    call.run(shell if call.name == "su" else _with_assignments(call, options.operands) or shell)
    return not options.has("-e --edit")


def _xargs(call: Invocation) -> bool:
    valued = "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"
    options = Options(call.args, valued, stop=True)
    argv = options.operands or ["echo"]
    marks = options.values("-I -J") or [mark or "{}" for mark in options.values("-i --replace")]
    argv = [word.replace(marks[-1], UNKNOWN) for word in argv] if marks and marks[-1] else [*argv, UNKNOWN]
    call.stdin = UNKNOWN
    call.run(argv)
    return call.literal and options.only(f"{valued} -0 -r -t -i -x --null --no-run-if-empty")


def _parallel(call: Invocation) -> bool:
    words = Options(call.args, "-j -n -N -a -I --jobs", stop=True).operands
    command = " ".join(words).partition(":::")[0]
    call.run_script(re.sub(r"\{[^{}]{0,5}\}", '"$item"', command) + ' "$item"')
    return False


def _command(call: Invocation) -> bool:
    return call.args[:1] in (["-v"], ["-V"]) or _wrapper(switches="-p")(call)


def _time(call: Invocation) -> bool:
    options = Options(call.args, "-f -o --format --output", stop=True)
    call.writes(options.values("-o --output"))
    call.run(_with_assignments(call, options.operands))
    return options.only("-p -v -f")


def _watch(call: Invocation) -> bool:
    call.run_script(" ".join(Options(call.args, "-n --interval", stop=True).operands))
    return False


def _script_option(otherwise: Rule) -> Rule:
    def rule(call: Invocation) -> bool:
        if "-c" not in call.args[:-1]:
            return otherwise(call)
        call.run_script(call.args[call.args.index("-c") + 1])
        return False

    return rule


def _trap(call: Invocation) -> bool:
    operands = Options(call.args).operands
    if len(operands) > 1 and operands[0] != "-":
        call.shell.script(operands[0], call.state, UNKNOWN)
    return False


def _keyword(call: Invocation) -> bool:
    """tree-sitter takes `time { …; }` and `coproc { …; }` for plain commands."""
    call.shell.found.unreadable(f"unusual syntax ({call.name})")
    return False


RULES: dict[str, Rule] = {
    "timeout gtimeout": _wrapper("-s -k --signal --kill-after", "--foreground --preserve-status", skip=1),
    "nice": _wrapper("-n --adjustment"),
    "stdbuf": _wrapper("-i -o -e"),
    "builtin busybox": _wrapper(),
    "exec": _wrapper("-a", inert=False),
    "nohup setsid caffeinate unbuffer xvfb-run valgrind": _wrapper(inert=False),
    "dotenv": _wrapper("-e -c -v", inert=False),
    "ionice": _wrapper("-c -n", inert=False),
    "strace ltrace": _wrapper("-e -o -p -s", inert=False),
    "taskset chrt chroot": _wrapper(skip=1, inert=False),
    "flock": _script_option(_wrapper("-w -E", skip=1, inert=False)),
    "script": _script_option(lambda call: False),
    "sudo doas pkexec su runuser": _as_another_user,
    "env": _env,
    "cross-env": _cross_env,
    "xargs": _xargs,
    "parallel": _parallel,
    "command": _command,
    "time": _time,
    "watch": _watch,
    "tmux": _tmux,
    "docker podman docker-compose": _container,
    "trap": _trap,
    "coproc { } ! if then else elif fi for while until do done case esac function": _keyword,
    **{names: _launcher(*how) for names, how in _LAUNCHERS.items()},
}
