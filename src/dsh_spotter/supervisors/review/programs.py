"""Whether a Code Mode program can reach past its tool calls, to Node itself."""

import re

# `constructor` leads from any function to `Function`; `global` is Node's older name for `globalThis`.
_GATEWAY = re.compile(
    r"(?<![\w$])(?:import|require|process|globalThis|fetch|eval|Function|constructor)(?![\w$])"
    r"|(?<![\w$])global(?=\s*[.\[])"
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|u\{0*([0-9a-fA-F]{1,5})\}|x([0-9a-fA-F]{2}))")


def unescaped(code: str) -> str:
    """JavaScript allows escapes in names as well as in strings."""
    return _ESCAPE.sub(lambda found: chr(int(found[1] or found[2] or found[3], 16)), code)


def gateways(code: str) -> list[str]:
    """The names that lead to Node's own APIs. Strings count too, since `x["name"]` is a way to use one."""
    return list(dict.fromkeys(_GATEWAY.findall(code)))
