"""Follows a script as the shell would, down every branch."""

import re
from collections.abc import Mapping, Sequence

from dsh_spotter.evidence.shell.builtins import BUILTINS
from dsh_spotter.evidence.shell.effects import UNKNOWN, Analysis, Kind, Run
from dsh_spotter.evidence.shell.expand import Expander
from dsh_spotter.evidence.shell.findings import Findings, Invocation
from dsh_spotter.evidence.shell.limits import MAX_CHARACTERS, Budget, UnreadableError
from dsh_spotter.evidence.shell.nodes import (
    Block,
    Chain,
    Choice,
    Command,
    Function,
    Loop,
    Output,
    Pipeline,
    Redirect,
    Statement,
)
from dsh_spotter.evidence.shell.parse import parse
from dsh_spotter.evidence.shell.programs import follow
from dsh_spotter.evidence.shell.state import Outcome, State, either

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_UNROLLED = 12
_SILENT: tuple[list[str], ...] = ([], [":"], ["true"], ["cat", "/dev/null"], ["echo", "-n"])
"""Redirecting one of these is a way to empty a file."""


def analyse(command: str, cwd: str, home: str, variables: Mapping[str, str] | None = None) -> Analysis:
    """Never raises. `variables` are those of the environment whose values are known, besides `HOME`."""
    environment = {"HOME": home, **(variables or {})}
    walker = _Walker(environment)
    try:
        if len(command) > MAX_CHARACTERS:
            raise UnreadableError("too long")
        if "\0" in command:
            raise UnreadableError("a NUL character")
        walker.whole(command if command.isascii() else _SURROGATE.sub(UNKNOWN, command), cwd)
    except UnreadableError as error:
        walker.found.unreadable(error)
    return walker.found.analysis()


class _Walker:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self.found = Findings()
        self.found.exported.update(environment)
        self._environment = environment
        self._budget = Budget()
        self._expand = Expander(self.found, self._budget, self._output)
        self._functions: dict[str, Statement] = {}
        self._uncalled: dict[str, Statement] = {}
        self._printed = UNKNOWN
        self._tested = 0
        """`set -e` has no force inside a condition."""
        self._jumps: State | None = None
        """The states at each `break`, `continue` and `return`."""

    def whole(self, command: str, cwd: str) -> None:
        start = State((cwd,), self._environment)
        end = either(*self._walk(parse(command, self._budget), start, UNKNOWN)) or start
        while self._uncalled:  # A trap or a child shell may call them.
            self._walk(self._uncalled.popitem()[1], end, UNKNOWN)

    def script(self, text: str, state: State, stdin: str) -> Outcome:
        if UNKNOWN in text:
            self.found.unreadable("a script that is only known when it runs")
        return (state, state) if text == UNKNOWN else self._walk(parse(text, self._budget), state, stdin)

    def child(self, state: State) -> State:
        exported = self.found.exported
        return State(state.folders, {k: v for k, v in state.variables.items() if k in exported})

    def execute(self, argv: Sequence[str], state: State, stdin: str) -> str:
        self._budget.spend(2 + len(argv) + (len(stdin) + sum(map(len, argv))) // 500)
        with self._budget:
            invocation = Invocation(argv[0], list(argv[1:]), stdin, state, self)
            follow(invocation)
        return invocation.output

    def _walk(self, statement: Statement, state: State, stdin: str) -> Outcome:
        self._budget.spend(1 + len(state.variables) // 20)
        if isinstance(statement, Command):
            return self._command(statement, state, stdin)
        with self._budget:
            match statement:
                case Block():
                    outcome = self._block(statement, state, stdin)
                case Chain():
                    outcome = self._chain(statement, state, stdin)
                case Pipeline():
                    outcome = self._pipeline(statement, state, stdin)
                case Choice():
                    outcome = self._choice(statement, state)
                case Loop():
                    outcome = self._loop(statement, state)
                case Function():
                    self.found.proven = False
                    self._functions[statement.name] = self._uncalled[statement.name] = statement.body
                    outcome = state, state
        self._printed = UNKNOWN
        return outcome

    def _test(self, statement: Statement, state: State, stdin: str) -> Outcome:
        self._tested += 1
        outcome = self._walk(statement, state, stdin)
        self._tested -= 1
        return outcome

    def _output(self, statement: Statement, state: State) -> str:
        self._test(statement, state, UNKNOWN)
        return self._printed

    def _block(self, block: Block, start: State, stdin: str) -> Outcome:
        self._redirect(block.redirects, start, stdin)
        state = start
        outcome: Outcome = state, state
        for statement in block.statements:
            outcome = self._walk(statement, state, UNKNOWN)
            if state.exits_on_error and not self._tested and isinstance(statement, Command):
                outcome = outcome[0], None
            # What seems unreachable is followed all the same.
            state = either(*outcome) or state
        if block.subshell:
            return start, start
        return (outcome[0], either(outcome[1], start)) if block.redirects else outcome

    def _chain(self, chain: Chain, state: State, stdin: str) -> Outcome:
        good, bad = self._test(chain.first, state, stdin)
        for operator, statement in chain.rest:
            if operator == "&&":
                good, failed = self._test(statement, good or state, UNKNOWN)
                bad = either(bad, failed)
            else:
                passed, bad = self._test(statement, bad or state, UNKNOWN)
                good = either(good, passed)
        return good, bad

    def _pipeline(self, pipeline: Pipeline, state: State, stdin: str) -> Outcome:
        if len(pipeline.stages) == 1:
            good, bad = self._test(pipeline.stages[0], state, stdin)
            return bad, good
        for stage in pipeline.stages:
            self._test(stage, state, stdin)
            stdin = self._printed
        return state, state

    def _choice(self, choice: Choice, state: State) -> Outcome:
        after = None
        for test, body in choice.arms:
            good, bad = self._test(test, state, UNKNOWN)
            after = either(after, either(*self._walk(body, good or state, UNKNOWN)))
            state = bad or state
        after = either(after, state)
        return after, after

    def _loop(self, loop: Loop, state: State) -> Outcome:
        def once(before: State, value: str) -> State:
            inside = before.assign(loop.variable, value) if loop.variable else before
            after = either(*self._walk(loop.body, inside, UNKNOWN))
            return either(before, either(after, self._jumps)) or before

        if loop.variable:
            self.found.sets(loop.variable, exported=False)
        values = self._expand.fields(loop.values, state)
        # A glob or an unknown word may stand for many rounds, so the last one is repeated until stable.
        *first, last = values if 0 < len(values) <= _MAX_UNROLLED else [UNKNOWN]
        for value in first:
            state = once(state, value)
        if loop.variable:
            state = state.assign(loop.variable, UNKNOWN)
        while (after := once(state, last)) != state:
            state = after
        return state, state

    def _command(self, command: Command, state: State, stdin: str) -> Outcome:
        argv = self._expand.fields(command.words, state)
        inner = state
        for name, word in command.assignments:
            value = self._expand.text(word, inner)
            if (name, argv[:1]) != ("IFS", ["read"]):
                self.found.sets(name, exported=bool(argv))
            if argv:
                self.found.exported.add(name)
            inner = inner.assign(name.rstrip("+"), value if name.isidentifier() else UNKNOWN)
        if command.redirects:
            stdin = self._redirect(command.redirects, state, stdin, silent=argv in _SILENT)
        self._printed = UNKNOWN
        if not argv:
            return inner, inner
        if not isinstance(first := command.words[0], str) and any(isinstance(p, Output) for p in first):
            self.found.unreadable("a computed command name")
        while argv[0] in ("builtin", "command", "time") and argv[1:2] and argv[1] in BUILTINS:
            argv = argv[1:]
        if outcome := self._in_this_shell(argv, state, stdin):
            self._printed = UNKNOWN
            return outcome
        printed = self.execute(argv, inner, stdin)
        diverted = any(r.operator[0] != "<" and r.descriptor != "2" for r in command.redirects)
        self._printed = UNKNOWN if diverted else printed
        return state, state

    def _in_this_shell(self, argv: list[str], state: State, stdin: str) -> Outcome | None:
        name, *args = argv
        if body := self._functions.get(name):
            self._uncalled.pop(name, None)
            with self._budget:
                after = either(*self._walk(body, state.with_arguments(args), stdin))
            # Its variables may have been local.
            merged = either(either(after, self._jumps), state) or state
            return merged.with_arguments_of(state), merged.with_arguments_of(state)
        if builtin := BUILTINS.get(name):
            self._budget.spend(len(args) * (1 + len(state.variables) // 50))
            self.found.runs.append(Run(name, tuple(args), stdin, state.folders, True))
            return builtin(args, state, self.found)
        if name in ("break", "continue", "return"):
            self._jumps = either(self._jumps, state)
            return state, state
        if name == "eval":
            self.found.unreadable("eval")
            with self._budget:
                return self.script(" ".join(args), state, stdin)
        return None

    def _redirect(self, redirects: Sequence[Redirect], state: State, stdin: str, silent: bool = False) -> str:
        """Gives the standard input that results."""
        for redirect in redirects:
            operator, name = redirect.operator, self._expand.text(redirect.word, state)
            if operator[0] == "<" and redirect.descriptor in ("", "0"):
                stdin = name if operator == "<<<" else UNKNOWN
            if operator == "<<<" or (operator[-1] == "&" and (name.isdigit() or name == "-")):
                continue
            self.found.touches([name], state.folders)
            if name.startswith(("/dev/tcp/", "/dev/udp/")):
                self.found.add(Kind.REACH, f"connects to {name}")
            elif operator[0] != "<":
                if silent and operator in (">", ">|") and not name.startswith("/dev/"):
                    self.found.change(Kind.DELETE, "empties", name, state.folders)
                self.found.change(Kind.REDIRECT, "writes", name, state.folders)
        return stdin
