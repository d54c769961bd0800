"""Generators of made-up secrets in each supported shape: the text, and the parts that must not survive."""

import base64
import string
import textwrap
from collections.abc import Callable
from random import Random

Sample = tuple[str, list[str]]
_ALNUM = string.ascii_letters + string.digits
_URL_SAFE = _ALNUM + "-_"
_CONTEXTS = ("{}", "export X={}", 'client("{}")', "Use {} for this.", '{{"value": "a\\n{}"}}', "--flag '{}'")


def _run(random: Random, alphabet: str, length: int) -> str:
    return "".join(random.choices(alphabet, k=length))


def _token(prefix: str, alphabet: str, length: int) -> Callable[[Random], Sample]:
    def make(random: Random) -> Sample:
        body = _run(random, alphabet, length)
        return random.choice(_CONTEXTS).format(prefix + body), [body]

    return make


def _placed(*forms: str, alphabet: str = _ALNUM) -> Callable[[Random], Sample]:
    def make(random: Random) -> Sample:
        secret = _run(random, alphabet, random.randint(12, 40))
        return random.choice(forms).replace("%", secret), [secret[-8:], secret[:8]]

    return make


def _web_token(random: Random) -> Sample:
    parts = [
        "eyJ" + _run(random, _URL_SAFE, 30),
        "eyJ" + _run(random, _URL_SAFE, 90),
        _run(random, _URL_SAFE, 43),
    ]
    return random.choice(_CONTEXTS).format(".".join(parts)), parts


def _private_key(random: Random) -> Sample:
    lines = textwrap.wrap(base64.b64encode(random.randbytes(random.randint(48, 1200))).decode(), 64)
    label = random.choice(["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "]) + "PRIVATE KEY"
    block = [f"-----BEGIN {label}-----", *lines, f"-----END {label}-----"]
    numbered = "\n".join(f"{number}: {line}" for number, line in enumerate(block, 1))
    text = random.choice([numbered, *(joint.join(block) for joint in ("\n", "\r\n", "\\n", "\n    "))])
    return text, [line for line in lines if len(line) >= 8]


SHAPES: dict[str, Callable[[Random], Sample]] = {
    "OpenAI": _token("sk-proj-", _URL_SAFE, 80),
    "Anthropic": _token("sk-ant-api03-", _URL_SAFE, 90),
    "DeepSeek": _token("sk-", "0123456789abcdef", 32),
    "Stripe": _token("sk_live_", _ALNUM, 24),
    "GitHub": _token("ghp_", _ALNUM, 36),
    "GitHub fine-grained": _token("github_pat_", _ALNUM + "_", 82),
    "GitLab": _token("glpat-", _URL_SAFE, 20),
    "Slack": _token("xoxb-", _ALNUM + "-", 50),
    "AWS key id": _token("AKIA", string.ascii_uppercase + "234567", 16),
    "Google": _token("AIza", _URL_SAFE, 35),
    "Hugging Face": _token("hf_", string.ascii_letters, 34),
    "npm": _token("npm_", _ALNUM, 36),
    "PyPI": _token("pypi-", _URL_SAFE, 150),
    "JSON web token": _web_token,
    "private key": _private_key,
    "URL password": _placed(
        "postgres://app:%@db/main", "git clone https://me:%@example.com/a", "redis://:%@cache"
    ),
    "HTTP credential": _placed("-H 'Authorization: Bearer %'", "Authorization: Basic %", "curl -u me:% x"),
    "shell assignment": _placed(
        "DB_PASSWORD=% make",
        "export AWS_SECRET_ACCESS_KEY='%'",
        'API_TOKEN="%"',
        "login --password %",
        "deploy --api-key=%",
        alphabet=_ALNUM + "+/",
    ),
    "secret-named key": _placed(
        '{"clientSecret": "%"}', "password: %\n", "api_key = '%'", 'env["TOKEN"] = "%"'
    ),
}
