"""Who decides a call. The first step that matches wins; none of them asks a model."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from dsh_spotter.core.events import Call, ToolKind
from dsh_spotter.supervisors.review.risk import Assessment
from dsh_spotter.supervisors.review.settings import ReviewSettings, Rule

_CHANGES_NOTHING = (ToolKind.READ, ToolKind.SEARCH, ToolKind.TODO, ToolKind.COORDINATE)
_CAN_TAMPER = (ToolKind.SHELL, ToolKind.EDIT, ToolKind.PROGRAM)


@dataclass(frozen=True, slots=True)
class Routing:
    route: Literal["pass", "ai", "human", "never"]
    why: str
    binding: bool = False
    """It holds with review off, and neither an approve nor a remembered denial comes before it."""


def route(
    settings: ReviewSettings, call: Call, assessment: Assessment, request: str | None, *, enabled: bool = True
) -> Routing:
    """`request` is the host's reason if it is asking for approval."""
    if assessment.tampering:
        return Routing("human", f"only the human may change Spotter or dsh: {assessment.tampering}", True)
    if request is None and settings.scope == "approvals":
        return Routing("pass", "only approval requests are in scope")

    matched = [(n, rule) for n, rule in enumerate(settings.risk_rules, 1) if _matches(rule, call, request)]
    override = settings.tools_policy.overrides.get(call.tool)
    for number, rule in matched:
        if rule.policy == "never":
            return Routing("never", name_of(number, rule), binding=True)
    if override == "never":
        return Routing("never", f"toolsPolicy.overrides.{call.tool}", binding=True)
    if not enabled:
        return Routing("pass", "auto-review is off")

    risks = list(assessment.risks)
    if matched:
        return Routing(matched[0][1].policy, "; ".join([name_of(*matched[0]), *risks]))
    if request is not None:
        return Routing(
            override or settings.tools_policy.default, "; ".join(["the host asks for approval", *risks])
        )
    if risks:
        return Routing(override or "ai", "; ".join(risks))
    if is_read_only(call, assessment):
        return Routing("pass", "read-only")
    if settings.scope == "all":
        return Routing(override or "ai", "not provably read-only")
    return Routing("pass", "nothing risky found")


def is_read_only(call: Call, assessment: Assessment) -> bool:
    return assessment.read_only or call.kind in _CHANGES_NOTHING


def could_stop(settings: ReviewSettings, tool: str, kind: ToolKind) -> bool:
    """Whether any call of this tool might be routed away from a pass, credential paths aside."""
    rules = settings.risk_rules
    return (
        kind in _CAN_TAMPER
        or settings.tools_policy.overrides.get(tool) == "never"
        or (settings.scope == "all" and kind not in _CHANGES_NOTHING)
        or any(
            rule.field == "arguments" or (rule.field == "toolName" and rule.matches(tool)) for rule in rules
        )
    )


def idle_rules(settings: ReviewSettings, tools: Mapping[str, ToolKind]) -> list[str]:
    """The user's rules that name a tool the session lacks."""
    if not tools:
        return []
    return [f"toolsPolicy.overrides.{tool}" for tool in settings.tools_policy.named if tool not in tools] + [
        name_of(number, rule)
        for number, rule in enumerate(settings.risk_rules, 1)
        if rule.field == "toolName" and not any(map(rule.matches, tools))
    ]


def name_of(number: int, rule: Rule) -> str:
    return f"risk rule {number} ({rule.field} matches /{rule.pattern}/)"


def _matches(rule: Rule, call: Call, request: str | None) -> bool:
    if rule.field == "reason":
        return request is not None and rule.matches(request)
    if rule.field == "toolName":
        return rule.matches(call.tool)
    # Each value alone lets a pattern be anchored and spares it JSON's escapes; the whole lets it name a key.
    whole = json.dumps(call.arguments, ensure_ascii=False, separators=(",", ":"))
    return any(map(rule.matches, _strings(call.arguments))) or rule.matches(whole)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
