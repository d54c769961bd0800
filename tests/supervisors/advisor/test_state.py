import pytest
from support.advice import ON, SILENCE, Advised, held, note
from support.rig import settle

from dsh_spotter.config.document import ConfigError
from dsh_spotter.core.models import ConsultError
from dsh_spotter.core.supervisor import UsageError


async def test_enabled_without_a_model_is_valid_but_disabled_and_says_why():
    rig = Advised(model="")
    await rig.turn(12)
    assert not rig.model.prompts
    assert rig.advisor.state == "disabled"
    assert "advisor.model" in await rig.command("/advisor status")
    assert len(rig.host.notices) == 1


async def test_off_it_asks_and_journals_nothing_and_a_child_never_has_one():
    rig = Advised(enabled=False)
    await rig.turn(12)
    assert [row for row in rig.rows() if row.supervisor == "advisor"] == []
    await rig.command("/advisor on")
    child = rig.child()
    await child.bash("ls")
    await child.finish()
    await settle()
    assert not rig.model.prompts


async def test_a_transient_error_gets_one_retry():
    rig = Advised(ConsultError("transient", "503"))
    await rig.turn()
    assert (len(rig.model.prompts), rig.advisor.state) == (2, "degraded")


@pytest.mark.parametrize(("kind", "state"), [("quota", "quota_exhausted"), ("permanent", "halted")])
async def test_a_stop_lasts_through_a_restart_until_the_command(kind, state):
    rig = Advised(ConsultError(kind, "no"), SILENCE)
    await rig.turn()
    await rig.restart()
    await rig.turn()
    assert (len(rig.model.prompts), rig.advisor.state, len(rig.host.notices)) == (1, state, 1)
    await rig.command("/advisor on")
    await rig.turn()
    assert (len(rig.model.prompts), rig.advisor.state) == (2, "running")


async def test_correcting_the_model_ends_a_halt():
    rig = Advised(ConsultError("permanent", "no such model"), SILENCE)
    await rig.turn()
    rig.ports.config.set({"advisor": ON | {"model": "deepseek-flash"}})
    await rig.turn()
    assert rig.advisor.summary == "1 review, 0 notes."


@pytest.mark.parametrize("reply", ["It all seems fine to me.", "", {}, {"note": 3}, note("grave")])
async def test_unusable_replies_degrade_it_and_back_off(reply):
    rig = Advised(reply)
    for _ in range(10):
        await rig.turn()
    assert (rig.advisor.state, rig.advisor.healthy, rig.advisor.details["unusable"]) == ("degraded", False, 5)
    assert (len(rig.model.prompts), len(rig.host.notices)) == (5, 1)
    rig.model.play(SILENCE)
    await rig.turn(40)
    assert rig.advisor.state == "running"


async def test_the_token_cap_is_final():
    rig = Advised(maxTokensPerSession=200, reviewEverySteps=1)
    await rig.turn(10)
    assert "budget_exhausted" in await rig.command("/advisor on")
    await rig.turn()
    assert (len(rig.model.prompts), len(rig.host.notices)) == (2, 1)


async def test_commands_switch_and_report():
    rig = Advised()
    for line, enabled in [("", False), (" toggle", True), (" off", False), (" on", True), (" off", False)]:
        await rig.command(f"/advisor{line}")
        assert rig.advisor.details["enabled"] is enabled
    config = await rig.command("/advisor config")
    assert rig.ports.config.path in config.splitlines()[0]
    assert "enabled: false (for this session)\n" in config
    await rig.command("/advisor on")
    await rig.turn()
    status = await rig.command("/advisor status")
    assert all(
        text in status for text in ("running", ON["model"], "pending: 0", "activity: 2", "tokens: 110")
    )
    with pytest.raises(UsageError, match="toggle"):
        await rig.command("/advisor louder")


async def test_switching_off_abandons_a_review_that_is_out():
    rig = Advised(slow := held(note("blocker")))
    await rig.turn(0)
    await rig.command("/advisor off")
    slow.release()
    await settle()
    assert (len(rig.rows("abandoned")), rig.rows("advice"), rig.host.wakes) == (1, [], [])


@pytest.mark.parametrize("settings", [{"roster": [{"name": "a"}, {"name": "a"}]}, {"tools": ["bash"]}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(ConfigError, match=next(iter(settings))):
        Advised(**settings)


async def test_a_conversation_too_long_for_the_model_starts_again_from_the_humans_words():
    rig = Advised(SILENCE, ConsultError("overflow", "too long"), note("blocker"))
    await rig.turn(text="Keep the API.")
    assert "[advisor:blocker]" in await rig.turn()
    assert [len(prompt.messages) for prompt in rig.model.prompts] == [1, 3, 1]
    assert rig.read("human")[0]["text"] == "Keep the API."
    assert (rig.advisor.state, rig.host.notices) == ("running", [])


async def test_one_update_too_long_for_the_model_degrades_it():
    rig = Advised(ConsultError("overflow", "too long"))
    await rig.turn()
    assert (len(rig.model.prompts), rig.advisor.state) == (1, "degraded")
