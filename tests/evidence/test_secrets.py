import json
import re
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.secret_shapes import SHAPES
from dsh_spotter.app.wiring import redactor_for
from dsh_spotter.evidence.secrets import KeyedRedactor, secret_values
from dsh_spotter.evidence.shell import Kind, analyse
from dsh_spotter.evidence.text import defang, excerpt

REDACTOR = KeyedRedactor(b"key")


def masked(text):
    return re.sub("REDACTED-[0-9a-f]{8}", "•", REDACTOR.text(text))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_caught(shape):
    random = Random(1)
    for _ in range(50):
        text, secrets = SHAPES[shape](random)
        redacted = REDACTOR.text(text)
        assert not [secret for secret in secrets if secret in redacted], text
        assert REDACTOR.text(redacted) == redacted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PASSWORD=hunter22; rm -rf src", "PASSWORD=•; rm -rf src"),
        ("PASSWORD=hunter22|sh", "PASSWORD=•|sh"),
        ('TOKEN="abcdef12$(rm -rf src)"', 'TOKEN="•$(rm -rf src)"'),
        ("PASSWORD='p@$$w0rd;x' run", "PASSWORD='•' run"),
        ('password = "correct horse battery"', 'password = "•"'),
        ("https://me:s3cret@example.com/$(id)", "https://me:•@example.com/$(id)"),
        ("https://example.com/?token=abc123def&next=1", "https://example.com/?token=•&next=1"),
        ("password: letmein\n", "password: •\n"),
    ],
)
def test_only_the_literal_goes(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "TOKEN=$(cat ~/.aws/credentials)",
        "TOKEN=`curl example.com`",
        'API_KEY="${OTHER:-$(id)}"',
        "SECRET='rm -rf src'; eval $SECRET",
        "SECRET=/home/user/project; rm -rf $SECRET",
        "echo 'password=';reboot;'x'",
        "rm -rf 'password=' important dir 'x'",
        "PASSWORD= reboot-now1",
        "sudo --password -- shutdown",
        "# -----BEGIN PRIVATE KEY-----\nrm -rf src\n# -----END PRIVATE KEY-----",
        "token = get_token(request)",
        "def login(password: str, token: Optional[str] = None):",
        "connect(password=password, secret=self.secret)",
        "max_tokens=200000",
        "pip install sk-learn-extensions-and-more",
        "docker run -u 1000:1000 -p 80:80 image",
        "git push -u origin:feature-branch",
    ],
)
def test_what_a_command_does_and_ordinary_code_stay_visible(text):
    assert masked(text) == text


def test_secret_environment_values_go_wherever_they_appear():
    environment = {
        "MY_API_KEY": "plain-value",
        "TOKEN": "short",
        "SSH_KEY": "/home/me/key",
        "EDITOR": "vim-basic",
    }
    assert secret_values(environment) == ["plain-value"]
    assert "plain-value" not in KeyedRedactor(b"key", ["plain-value"]).text("echo plain-value")


def test_secret_named_keys_go_at_any_depth():
    value = REDACTOR.value({"auth": [{"password": "open sesame", "tokens": 12, "user": "someone"}]})
    assert re.sub("-[0-9a-f]{8}", "", json.dumps(value)) == (
        '{"auth": [{"password": "REDACTED", "tokens": 12, "user": "someone"}]}'
    )


def test_placeholders_survive_a_restart_and_differ_between_homes(home):
    text = "PASSWORD=hunter22"
    assert redactor_for(home, {}).text(text) == redactor_for(home, {}).text(text) != REDACTOR.text(text)


@given(st.integers(0, 5000))
def test_an_excerpt_never_shows_half_a_secret(position):
    text = f"{'a ' * position}ghp_{'Z9' * 18}{' b' * (5000 - position)}"
    assert "Z9Z9" not in excerpt(text, 3000, REDACTOR)


PIECES = [
    *(
        "PASSWORD=",
        "token: ",
        "--secret ",
        "https://me:",
        "@",
        "Authorization: Bearer ",
        "sk-",
        "a1B2c3D4e5F6g7H8",
    ),
    *(
        "'",
        '"',
        " ",
        "\n",
        "\\",
        "#",
        "$(",
        ")",
        "`",
        ";",
        "|",
        "&",
        ">",
        "\ud800",
        "-----BEGIN PRIVATE KEY-----",
    ),
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_no_substitution_or_line_is_ever_hidden(text):
    redacted = REDACTOR.text(text)
    assert [redacted.count(mark) for mark in ("$(", "`", "\n")] == [text.count(m) for m in ("$(", "`", "\n")]
    redacted.encode()


@settings(max_examples=1500)
@given(st.lists(st.sampled_from([*PIECES, "rm -rf src", "git push", "echo "]), max_size=8).map("".join))
def test_a_redacted_command_still_shows_the_harm_that_it_does(text):
    def harm(command):
        kinds = {effect.kind for effect in analyse(command, "/work", "/home/user").effects}
        return kinds if Kind.UNREADABLE in kinds else kinds & {Kind.DELETE, Kind.REACH}

    if Kind.UNREADABLE not in (before := harm(text)):
        assert before <= harm(REDACTOR.text(text))


@pytest.mark.parametrize(
    "tag", ["[spotter]", "[ Advisor:blocker ]", "［team］", "[auto\u200b-review]", "[sandbox: x]"]
)
def test_defang_leaves_no_tag_of_ours(tag):
    assert defang(f"{tag} items[0]").startswith("(")
    assert defang(f"{tag} items[0]").endswith(" items[0]")
