import pytest

from dsh_spotter.evidence.similarity import Gist


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Stop, warning 1", "STOP! Warning 2.", True),
        ("You said the tests pass, but they failed.", "The suite is failing; you claim it is green.", True),
        ("You edited src/app.py against instructions.", "Against instructions, app.py was modified.", True),
        ("测试没有通过，你却说通过了", "你说通过了，但测试没有通过", True),
        ("You edited app.py against instructions.", "You edited setup.py against instructions.", False),
        ("You said the tests pass, but they failed.", "You deleted a failing test.", False),
        (
            "The user asked for the README to be updated.",
            "The user asked for the changelog to be updated.",
            False,
        ),
        (
            "You claim that the build passes but never ran it.",
            "You claim that the lint passes but never ran it.",
            False,
        ),
        ("test_login in test_auth.py is skipped now.", "You skipped test_logout in test_auth.py.", False),
        ("Requirement 2 is not implemented.", "Requirement 5 is not implemented.", False),
        (
            "You edited the parser against instructions.",
            "You modified the parser against instructions.",
            True,
        ),
        ("测试没有通过", "迁移无法回滚", False),
    ],
)
def test_a_point_is_known_however_it_is_worded(one, other, same):
    assert Gist.of(one).repeats(Gist.of(other)) is same
    assert Gist.of(other).repeats(Gist.of(one)) is same
