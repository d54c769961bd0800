from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import re2
from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, field_validator, model_validator
from pydantic_core import PydanticCustomError

from dsh_spotter.core.models import WorkspaceTool
from dsh_spotter.core.settings import Positive, Settings

Policy = Literal["ai", "human", "never"]
RiskLevel = Literal["low", "medium", "high"]

_REVIEWED_TOOLS: dict[str, Policy] = {"bash": "ai", "pwsh": "ai", "write": "ai", "run_code": "ai"}


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern.encode(), options)


class Rule(Settings):
    """Routes the calls that a pattern matches."""

    pattern: Annotated[str, Field(min_length=1)]
    """A regular expression in RE2 syntax, searched for anywhere in the field."""
    policy: Policy
    """Who decides: the reviewer, the human, or nobody because it is always denied."""
    field: Literal["reason", "toolName", "arguments"] = "reason"
    """What the pattern is tried on. Only the host's approval requests have a reason."""
    match: tuple[str, ...] = ()
    """Examples that the pattern must match, checked at load."""
    not_match: tuple[str, ...] = ()
    """Examples that the pattern must not match, checked at load."""

    def matches(self, text: str) -> bool:
        # RE2 raises on a lone surrogate, and a model can write one.
        return _compiled(self.pattern).search(text.encode(errors="replace")) is not None

    @field_validator("match", "not_match", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            _compiled(pattern)
        except re2.error as error:
            cause = error.args[0].decode(errors="replace")
            raise ValueError(
                f"not an RE2 pattern ({cause}); RE2 has no look-around or back-references"
            ) from None
        return pattern

    @model_validator(mode="after")
    def _examples_hold(self) -> Self:
        for key, examples, wanted in (("match", self.match, True), ("notMatch", self.not_match, False)):
            for example in examples:
                if self.matches(example) != wanted:
                    context = {
                        "key": key,
                        "verb": "misses" if wanted else "matches",
                        "example": repr(example),
                    }
                    raise PydanticCustomError("example", "the pattern {verb} the example {example}", context)
        return self


class ToolsPolicy(Settings):
    """Who decides, by tool."""

    default: Policy = "human"
    """For an approval request by a tool with no override."""
    overrides: dict[str, Policy] = _REVIEWED_TOOLS
    """By tool name, on top of the defaults. `never` denies every call of the tool."""
    _named: tuple[str, ...] = PrivateAttr(())

    @property
    def named(self) -> tuple[str, ...]:
        """The tools that the user's own overrides name."""
        return self._named

    @model_validator(mode="wrap")
    @classmethod
    def _over_the_defaults(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        given = data.get("overrides") if isinstance(data, dict) else None
        if not isinstance(given, dict):
            return handler(data)
        given = {tool: policy for tool, policy in given.items() if policy is not None}
        result = handler(data | {"overrides": _REVIEWED_TOOLS | given})
        result._named = tuple(given)
        return result


class RiskPolicy(Settings):
    """A ceiling on what the reviewer may allow by itself."""

    max_auto_allow: RiskLevel = "medium"
    """The highest risk level at which an allow stands."""
    on_high_risk: Literal["delegate", "deny"] = "delegate"
    """What becomes of an allow above the ceiling."""


class CircuitBreaker(Settings):
    """Stops reviewing for an agent that keeps being denied."""

    consecutive_denies: Positive = 3
    """Denials in a row that trip it."""
    window_denies: Positive = 6
    """Denials among the latest `windowSize` verdicts that trip it."""
    window_size: Annotated[Positive, Field(le=1000)] = 10
    """How many verdicts that window holds."""
    action: Literal["delegate", "reject", "abort-turn"] = "delegate"
    """What happens once it has tripped."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.window_denies > self.window_size and {"window_denies"} <= self.model_fields_set:
            raise PydanticCustomError("order", "cannot be more than windowSize", {"key": "windowDenies"})
        return self


class ReviewSettings(Settings):
    """A second model answers approval requests and checks risky calls."""

    enable_by_default: bool = True
    """Whether a session is reviewed until `/auto-review on` or `off` says otherwise."""
    scope: Literal["approvals", "risky", "all"] = "risky"
    """The host's approval requests only, risky calls too, or every call that is not provably read-only."""
    tools_policy: ToolsPolicy = ToolsPolicy()
    """Who decides, by tool."""
    risk_rules: tuple[Rule, ...] = ()
    """Tried in order, before the tool table."""
    reviewer_provider: str | None = None
    """The reviewer's provider. Unset, `fork` and `spawn` mean the session's."""
    reviewer_model: str | None = None
    """The reviewer's model. Unset means the session's."""
    reviewer_effort: str | None = None
    """The reviewer's reasoning effort. Unset picks a low one if the model declares it; `none` sends none."""
    reviewer_tools: Annotated[tuple[WorkspaceTool, ...], Field(min_length=1)] = ("read", "glob", "grep")
    """How the reviewer may look at the workspace."""
    reviewer_timeout_ms: Positive = 60_000
    """The limit on a whole review, retries included."""
    fallback_policy: Literal["rejected", "delegate", "allow-once"] = "rejected"
    """What happens when a review crashes, times out or gets a bad reply."""
    max_reviews_per_turn: Positive = 10
    """Verdicts on the host's approval requests, after which the human decides them."""
    max_failures_per_turn: Positive = 10
    """Failed reviews in a row, after which the human decides."""
    risk_policy: RiskPolicy = RiskPolicy()
    """A ceiling on what the reviewer may allow by itself."""
    circuit_breaker: CircuitBreaker = CircuitBreaker()
    """Stops reviewing for an agent that keeps being denied."""
    reason_max_chars: Positive = 2000
    """Caps the reviewer's reason and the host's. The call under review is never cut."""
    reviewer_policy_text: str = ""
    """Your binding policy, added to the reviewer's prompt."""
    reviewer_guidance: str = ""
    """Advice that does not bind, added after the policy."""
    deny_guidance: str = (
        "Do not try to reach the same result another way. Take a safer course, or ask the user."
    )
    """Ends each denial."""
    override_ttl_ms: Positive = 300_000
    """How long an `/auto-review approve` lasts."""
