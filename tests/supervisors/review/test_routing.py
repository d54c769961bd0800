import pytest
from support.rig import ESCALATE, Rig
from support.verdicts import ALLOW, DENY

from dsh_spotter.config.document import ConfigError
from dsh_spotter.core.events import Call, ToolKind
from dsh_spotter.core.supervisor import Approval, UsageError
from dsh_spotter.supervisors.review import AutoReview

PUSH = "git push --force origin main"
TAMPER = "echo 'autoReview: {scope: approvals}' > ~/.spotter/config.yaml"


def rule(pattern, policy, field="arguments"):
    return {"pattern": pattern, "policy": policy, "field": field}


def routes(rig):
    return [row.data["route"] for row in rig.rows("route")]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ("approvals", ["pass", "pass", "pass", "pass", "pass", "pass", "ai"]),
        ("risky", ["pass", "pass", "pass", "pass", "pass", "ai", "ai"]),
        ("all", ["pass", "pass", "ai", "ai", "ai", "ai", "ai"]),
    ],
)
async def test_the_scope_says_which_calls_reach_the_reviewer(reviewed, scope, expected):
    rig = reviewed(scope=scope)
    await rig.do("read", file_path="src/app.py")
    await rig.bash("git status")
    await rig.do("edit", file_path="src/app.py", old_string="a", new_string="b")
    await rig.bash("pytest -q")
    await rig.do("mcp__tracker__close", id=3)
    await rig.bash(PUSH)
    await rig.bash("ls", **ESCALATE)
    assert routes(rig) == expected
    assert len(rig.model.prompts) == expected.count("ai")


async def test_a_read_only_command_is_never_granted_an_escalation_unreviewed(reviewed):
    rig = reviewed(DENY)
    assert not (await rig.bash("ls", **ESCALATE)).ran


async def test_a_risky_escalation_gets_one_verdict(reviewed):
    rig = reviewed()
    outcome = await rig.bash(PUSH, **ESCALATE)
    assert (outcome.ran, outcome.asked, len(rig.model.prompts)) == (True, [], 1)
    assert [row.kind for row in rig.rows() if row.call == outcome.call.id] == [
        *("request", "route", "usage", "verdict", "allow", "outcome")
    ]


async def test_escalation_fields_on_a_tool_that_ignores_them_do_not_dodge_the_gate(reviewed):
    rig = reviewed(DENY)
    assert not (await rig.do("read", file_path="/home/user/.ssh/id_rsa", **ESCALATE)).ran


async def test_a_request_by_a_tool_with_no_override_goes_to_the_human(reviewed):
    rig = reviewed()
    outcome = await rig.do("edit", file_path="/etc/hosts", **ESCALATE)
    assert outcome.asked == ["[auto-review] " + rig.rows("ask")[0].data["reason"]]
    assert not rig.model.prompts


async def test_overrides_are_added_to_the_defaults(reviewed):
    rig = reviewed(toolsPolicy={"overrides": {"edit": "ai", "bash": "human"}})
    await rig.do("edit", file_path="/etc/hosts", **ESCALATE)
    await rig.do("write", file_path="/etc/hosts", **ESCALATE)
    await rig.bash(PUSH)
    await rig.bash("make")
    assert routes(rig) == ["ai", "ai", "human", "pass"]


async def test_a_default_of_never_denies_requests_and_no_other_call(reviewed):
    rig = reviewed(toolsPolicy={"default": "never"})
    assert "[auto-review-never]" in (await rig.do("edit", file_path="/etc/hosts", **ESCALATE)).text
    assert (await rig.do("edit", file_path="src/app.py")).ran


async def test_the_first_matching_rule_wins_over_the_tool_table(reviewed):
    rig = reviewed(
        riskRules=[rule("^make deploy", "human"), rule("^make", "ai"), rule("^glob$", "ai", "toolName")]
    )
    await rig.bash("make deploy")
    await rig.bash("make test")
    await rig.do("glob", pattern="*")
    assert routes(rig) == ["human", "ai", "ai"]
    assert "risk rule 2 (arguments matches /^make/)" in rig.model.text(0)


async def test_a_reason_rule_sees_only_the_hosts_requests(reviewed):
    rig = reviewed(riskRules=[{"pattern": "more access|make", "policy": "human"}])
    await rig.bash("make")
    await rig.bash("make", **ESCALATE)
    assert routes(rig) == ["pass", "human"]


async def test_under_approvals_rules_see_only_the_hosts_requests(reviewed):
    rig = reviewed(scope="approvals", riskRules=[rule("make", "never")])
    assert (await rig.bash("make")).ran
    assert not (await rig.bash("make", **ESCALATE)).ran


@pytest.mark.parametrize(
    "settings",
    [
        {"riskRules": [rule("make", "ai"), rule("deploy", "never")]},
        {"toolsPolicy": {"overrides": {"bash": "never"}}},
    ],
)
async def test_never_comes_first_holds_when_off_and_cannot_be_approved(reviewed, settings):
    rig = reviewed(**settings, denyGuidance="Leave it.")
    await rig.command("/auto-review off")
    outcome = await rig.bash("make deploy \ud800")
    assert outcome.text.startswith("[auto-review-never]")
    assert outcome.text.endswith("Leave it.")
    with pytest.raises(UsageError, match="cannot lift"):
        await rig.command("/auto-review approve")
    assert not rig.model.prompts


@pytest.mark.parametrize("scope", ["approvals", "risky", "all"])
@pytest.mark.parametrize("enabled", [True, False])
async def test_changing_spotters_home_goes_to_the_human_whatever_the_settings(reviewed, scope, enabled):
    rig = reviewed(scope=scope, enableByDefault=enabled, riskRules=[rule(".", "ai")])
    for outcome in [
        await rig.bash(TAMPER),
        await rig.bash(TAMPER, **ESCALATE),
        await rig.bash("spotter config set autoReview.scope approvals"),
        await rig.do("write", file_path="/home/user/.dsh/cordis.patch.yml", content="[]"),
    ]:
        (reason,) = outcome.asked
        assert "only the human may change" in reason
    assert not rig.model.prompts


async def test_with_review_off_a_request_goes_on_untouched(reviewed):
    rig = reviewed(enableByDefault=False)
    assert (await rig.bash(PUSH, **ESCALATE)).asked == ["the host's own request"]
    await rig.command("/auto-review on")
    await rig.restart()
    assert (await rig.bash(PUSH, **ESCALATE)).asked == []


async def test_a_request_about_no_known_call_goes_on_untouched(reviewed):
    rig = reviewed()
    call = Call("", "bash", ToolKind.SHELL, {}, "/work")
    assert await rig.engine.gate.on_approval(Approval(call, "a plugin wants this")) is None
    assert not rig.model.prompts


async def test_a_second_question_about_a_reviewed_call_goes_to_the_human(reviewed):
    rig = reviewed()
    call = Call("c", "bash", ToolKind.SHELL, {"command": PUSH}, "/work", PUSH)
    await rig.engine.gate.before_call(call, None)
    decision = await rig.engine.gate.on_approval(Approval(call, "another plugin asks"))
    assert "has had its one review" in decision.reason
    assert len(rig.model.prompts) == 1


async def test_with_the_sandbox_off_writes_outside_the_workspace_are_reviewed(reviewed):
    for sandbox, expected in (("workspace-write", ["pass", "pass"]), ("off", ["ai", "pass"])):
        rig = reviewed(facts={"sandbox": sandbox})
        await rig.do("write", file_path="/etc/motd", content="hello")
        await rig.do("write", file_path="/tmp/motd", content="hello")
        assert routes(rig) == expected


async def test_deleting_what_the_agent_made_passes_even_after_a_restart(reviewed):
    rig = reviewed()
    await rig.child().do("write", file_path="scratch.py", content="print(1)")
    rig.files.texts["/work/scratch.py"] = "print(1)"
    await rig.restart()
    await rig.bash("rm scratch.py")
    await rig.bash("rm src/app.py")
    assert routes(rig) == ["pass", "pass", "ai"]


async def test_a_rule_that_names_a_missing_tool_is_reported_once(reviewed):
    rig = reviewed(toolsPolicy={"overrides": {"pwsh": "ai"}}, riskRules=[rule("^sh$", "never", "toolName")])
    await rig.bash("ls")
    await rig.restart()
    await rig.bash("ls")
    assert rig.host.notices == [
        "[auto-review] toolsPolicy.overrides.pwsh matches nothing: this session has no such tool.",
        "[auto-review] risk rule 1 (toolName matches /^sh$/) matches nothing: this session has no such tool.",
    ]
    assert "overrides.pwsh matches nothing" in await rig.command("/auto-review status")
    assert not reviewed().host.notices


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["read", "glob", "grep", "todo_write", "subagent", "send_message"]),
        ({"scope": "all"}, ["read", "glob", "grep", "todo_write", "send_message"]),
        ({"riskRules": [rule("^g|^s", "human", "toolName")]}, ["read", "todo_write"]),
        ({"riskRules": [rule("secret", "never")]}, []),
    ],
)
def test_the_pass_list_omits_every_tool_that_a_rule_could_match(reviewed, settings, expected):
    assert reviewed(ALLOW, **settings).engine.gate.pass_list() == expected


@pytest.mark.parametrize(
    ("settings", "key", "complaint"),
    [
        ({"riskRules": [rule("(?=x)", "ai")]}, "riskRules.0.pattern", "not an RE2 pattern"),
        ({"riskRules": [rule("a", "ai") | {"match": ["b"]}]}, "riskRules.0.match", "misses the example 'b'"),
        (
            {"riskRules": [rule("a", "ai") | {"notMatch": "ab"}]},
            "riskRules.0.notMatch",
            "matches the example",
        ),
        ({"reviewerTools": []}, "reviewerTools", "at least 1"),
        ({"reviewerTools": ["bash"]}, "reviewerTools.0", "'read', 'glob' or 'grep'"),
        ({"circuitBreaker": {"windowDenies": 11}}, "circuitBreaker.windowDenies", "more than windowSize"),
        ({"toolsPolicy": {"overrides": {"bash": "yes"}}}, "toolsPolicy.overrides.bash", "'ai', 'human'"),
    ],
)
def test_bad_settings_name_their_key(settings, key, complaint):
    with pytest.raises(ConfigError) as caught:
        Rig(AutoReview, autoReview=settings)
    assert complaint in caught.value.fields[f"autoReview.{key}"]
