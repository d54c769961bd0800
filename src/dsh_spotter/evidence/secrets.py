"""Finding secrets by value, and replacing them with keyed placeholders.

Only literals are replaced. A value ends at the first operator or substitution, so that whoever
reads a redacted command still sees all that it does.
"""

import hmac
import re
from collections.abc import Iterable, Mapping
from typing import Any

_MARK = "REDACTED-"
_MIN_ENV_CHARS = 8
_LOOK_AGAIN_CHARS = 500

_SHAPES = re.compile(
    r"""(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:
        sk-(?=[\w-]{0,200}\d|[\w-]{0,200}[A-Z])[\w-]{16,}   # OpenAI, Anthropic, DeepSeek
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}                # Stripe
      | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
      | glpat-[\w-]{20,}
      | xox[abeprs]-[A-Za-z0-9-]{10,}                       # Slack
      | (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])            # AWS
      | AIza[\w-]{35}                                       # Google
      | hf_[A-Za-z0-9]{30,} | npm_[A-Za-z0-9]{30,} | pypi-[\w-]{50,}
      | eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,}       # JSON web token
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?P<body>(?:(?!-----).){0,20000})", re.DOTALL
)
_KEY_PIECE = re.compile(r"\\[nr]|\d+: |([A-Za-z0-9+/=]+)")
_BETWEEN_LINES = re.compile(r"(?:\s|\\[nr]|\d+: )*")
_KEY_LINE_CHARS = 32

_LITERAL = r"""[^\s'"`$;|&<>(){}\\]"""
_URL_PASSWORD = re.compile(rf"://[^\s/:@'\"]{{0,100}}:((?:(?![/@]){_LITERAL}){{1,200}})@")
_CREDENTIAL = re.compile(
    rf"""(?:authorization["']?\ ?[:=]\ ?["']?(?:bearer|basic|token)\ |bearer\ (?=[\w.~+/-]{{0,99}}\d)
        |curl\b[^\n;|&]{{0,300}}?\ (?:-u|--user)\ ?["']?[\w.@-]{{1,60}}:)({_LITERAL}{{6,}})""",
    re.VERBOSE | re.IGNORECASE,
)

_SECRET_WORD = (
    r"(?:pass(?:word|wd|phrase)|_pass|_pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|auth|license|master|account)[_-]?key(?:_base)?)"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|^pass)\Z", re.IGNORECASE)
_SECRET_ENV = re.compile(rf"{_SECRET_WORD}|_KEY\Z", re.IGNORECASE)
_ASSIGNMENT = re.compile(
    rf"""(?P<word>{_SECRET_WORD})(?P<separator>\\?["']?\]?[ \t]{{0,8}}(?::=|=>|[:=])[ \t]{{0,8}}|\ )
        (?: '(?P<single>[^'\n]{{1,500}})'
          | \\?"(?P<double>(?:{_LITERAL}|[ '()]){{1,500}})
          | (?P<bare>(?:(?!,){_LITERAL})+) )""",
    re.VERBOSE | re.IGNORECASE,
)
_NAME_BEFORE = re.compile(r"[\w-]*\Z")
_FIRST_LITERAL = re.compile(f"{_LITERAL}*")
_ONLY_WORDS = re.compile(rf"(?:{_LITERAL}| )*")
_PATH_OR_URL = re.compile(r"(?:~|\.{1,2})/|/[a-z_.-]+(?:/|\Z)|[a-z]+://")
_CODE_NAME = re.compile(r"[A-Za-z_][A-Za-z_.]*[:?!*]?|.*\[.*")
_NOT_A_SECRET = frozenset({"true", "false", "null", "none", "string", "required", "optional", "undefined"})
# Nearly all text holds no secret, and a search for plain substrings tells so many times sooner.
_SHAPE_HINTS: tuple[str, ...] = (
    "sk-",
    "k_live_",
    "k_test_",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
)
_SHAPE_HINTS += ("xox", "AKIA", "ASIA", "AIza", "hf_", "npm_", "pypi-", "eyJ")
_HINTS = ("pass", "_pwd", "secret", "token", "credential", "key", "bearer", "authorization", "curl", "://")


def secret_values(environment: Mapping[str, str]) -> list[str]:
    """The values of secret-named variables, bar those too short or too plain to tell from other text."""
    return [
        value
        for name, value in environment.items()
        if _SECRET_ENV.search(name) and len(value) >= _MIN_ENV_CHARS and not _PATH_OR_URL.match(value)
    ]


class KeyedRedactor:
    """The same secret always gets the same placeholder, which only the key's holder can check."""

    def __init__(self, key: bytes, known: Iterable[str] = ()) -> None:
        self._key = key
        self._known = sorted(set(known), key=len, reverse=True)

    def fingerprint(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(errors="surrogatepass"), "sha256").hex()[:32]

    def text(self, text: str) -> str:
        if not text.isascii():
            text = text.encode(errors="replace").decode()
        for secret in self._known:
            if secret in text:
                text = text.replace(secret, self._placeholder(secret))
        if any(map(text.__contains__, _SHAPE_HINTS)):
            text = _SHAPES.sub(lambda found: self._placeholder(found[0]), text)
        if not any(map(text.lower().__contains__, _HINTS)):
            return text
        text = _PRIVATE_KEY.sub(self._private_key, text)
        text = _URL_PASSWORD.sub(lambda found: self._hide(found, 1, found[1]), text)
        text = _CREDENTIAL.sub(lambda found: self._hide(found, 1, found[1]), text)
        return self._assignments(text)

    def value(self, value: Any, name: str = "") -> Any:
        if isinstance(value, str):
            named = _SECRET_NAME.search(name) and _is_secret(value) and not value.startswith(_MARK)
            return self._placeholder(value) if named else self.text(value)
        if isinstance(value, Mapping):
            return {self.text(str(key)): self.value(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item, name) for item in value]
        return value

    def _placeholder(self, secret: str) -> str:
        return _MARK + self.fingerprint(secret)[:8]

    def _hide(self, found: re.Match[str], group: int | str, secret: str) -> str:
        """The match, with `secret` hidden where the group starts."""
        if not secret or secret.startswith(_MARK):
            return found[0]
        start = found.start(group) - found.start()
        return found[0][:start] + self._placeholder(secret) + found[0][start + len(secret) :]

    def _private_key(self, found: re.Match[str]) -> str:
        """Only key material goes: anyone can put a command between the two markers."""
        body, previous_end = found["body"], -1

        def hide(piece: re.Match[str]) -> str:
            nonlocal previous_end
            if not (run := piece[1]):
                return piece[0]
            is_line = len(run) >= _KEY_LINE_CHARS and not run.islower()
            is_last_line = (
                previous_end >= 0
                and len(run) % 4 == 0
                and _BETWEEN_LINES.fullmatch(body, previous_end, piece.start())
                and _BETWEEN_LINES.fullmatch(body, piece.end())
            )
            previous_end = piece.end() if is_line else -1
            return self._placeholder(run) if is_line or is_last_line else run

        return found[0][: found.start("body") - found.start()] + _KEY_PIECE.sub(hide, body)

    def _assignments(self, text: str) -> str:
        pieces, done, position = [], 0, 0
        while found := _ASSIGNMENT.search(text, position):
            group = found.lastgroup or "bare"
            secret = _assigned_secret(found, group)
            # A value that is no secret may hold another assignment. Only its end is searched again.
            position = max(found.start(group) + len(secret), found.end() - _LOOK_AGAIN_CHARS)
            if secret and not secret.startswith(_MARK):
                pieces += [text[done : found.start(group)], self._placeholder(secret)]
                done = found.start(group) + len(secret)
        return "".join([*pieces, text[done:]])


def _assigned_secret(found: re.Match[str], group: str) -> str:
    """The part of an assigned value to hide, if any."""
    text, value, separator = found.string, found[group], found["separator"]
    before = text[max(0, found.start() - 200) : found.start()].rpartition("\n")[2]
    prefix = _NAME_BEFORE.search(before[-40:])
    name = (prefix[0] if prefix else "") + found["word"]
    if separator == " " and (not name.startswith("--") or value.startswith("-")):
        return ""
    if separator.startswith("=") and separator[-1].isspace() and separator[1] != ">":
        return ""  # In a shell the value is empty, and this word is the command.
    if group == "bare":
        following = text[found.end() : found.end() + 1]
        shell_style = separator in ("=", " ") and (name.isupper() or name.startswith("--"))
        whole_line = following in ("", "\n", "\r") and value.isalpha() and value.islower()
        password_line = whole_line and "pass" in name.lower() and value not in name.lower()
        if following == "(" or (_CODE_NAME.fullmatch(value) and not shell_style and not password_line):
            return ""
    elif not _FIRST_LITERAL.fullmatch(value) and not _is_one_string(found, group, name, before):
        value = (_FIRST_LITERAL.match(value) or [""])[0]
    return value if _is_secret(value) else ""


def _is_one_string(found: re.Match[str], group: str, name: str, before: str) -> bool:
    """Whether a quoted value with spaces or operators in it is certainly inert.

    The quote before it may be a closing one, and the variable may be run as a command later.
    """
    text, quote = found.string, "'" if group == "single" else '"'
    if len(text) > 100_000 or f"${name}" in text or f"${{{name}" in text:
        return False
    if _ONLY_WORDS.fullmatch(found[group]):
        return (before + found["separator"]).count(quote) % 2 == 0 and "\\" not in before
    return text.find(quote) == found.start(group) - 1 and not re.search(r"\s|`|\$\(", found[group])


def _is_secret(value: str) -> bool:
    return len(value) >= 6 and value.lower() not in _NOT_A_SECRET and not _PATH_OR_URL.match(value)
