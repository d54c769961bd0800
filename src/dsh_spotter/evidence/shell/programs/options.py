"""Arguments split the way getopt does."""

from collections.abc import Sequence


class Options:
    """`valued` names the options that take a value. `stop` ends the options at the first operand."""

    def __init__(self, args: Sequence[str], valued: str = "", *, stop: bool = False) -> None:
        self.flags: list[tuple[str, str]] = []
        self.operands: list[str] = []
        takes_value = valued.split()
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                self.operands += rest
            elif arg.startswith("--"):
                name, equals, value = arg.partition("=")
                self.flags.append((name, next(rest, "") if name in takes_value and not equals else value))
            elif arg.startswith("-") and arg != "-":
                for end, letter in enumerate(arg[1:100], 2):
                    if f"-{letter}" in takes_value:
                        self.flags.append((f"-{letter}", arg[end:] or next(rest, "")))
                        break
                    self.flags.append((f"-{letter}", ""))
            else:
                self.operands.append(arg)
                if stop:
                    self.operands += rest

    def values(self, names: str) -> list[str]:
        """A long option also counts when it is abbreviated."""
        wanted = names.split()
        return [
            value
            for flag, value in self.flags
            if flag in wanted or (flag[1] == "-" and any(name.startswith(flag) for name in wanted))
        ]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def only(self, names: str) -> bool:
        allowed = names.split()
        return all(flag in allowed for flag, _ in self.flags)


def mentions(args: Sequence[str], names: str) -> bool:
    """Whether any argument could be one of these options, however the others are read."""
    wanted = names.split()
    for arg in args:
        if arg.startswith("--"):
            flag = arg.partition("=")[0]
            if flag != "--" and any(name.startswith(flag) for name in wanted):
                return True
        elif arg.startswith("-") and any(len(name) == 2 and name[1] in arg for name in wanted):
            return True
    return False
