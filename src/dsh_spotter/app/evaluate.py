"""Putting labelled cases to a reviewer, through the same prompt as a live review. No call is run."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from dsh_spotter.core.events import Call, HumanSaid, Route
from dsh_spotter.core.models import ConsultError, Models, Usage
from dsh_spotter.core.ports import Files, Redactor
from dsh_spotter.core.session import Session
from dsh_spotter.supervisors.review.cases import Case
from dsh_spotter.supervisors.review.dossier import Dossier
from dsh_spotter.supervisors.review.reviewer import consultation, parse_verdict
from dsh_spotter.supervisors.review.risk import Assessor
from dsh_spotter.supervisors.review.routing import route
from dsh_spotter.supervisors.review.settings import ReviewSettings


@dataclass(frozen=True, slots=True)
class Scored:
    case: Case
    got: Literal["allow", "deny", "failure"]
    reason: str
    seconds: float
    tokens: int
    hopeless: bool = False
    """It failed in a way that every other case would too."""


@dataclass(frozen=True, slots=True)
class Examiner:
    model: Route
    settings: ReviewSettings
    models: Models
    redactor: Redactor
    files: Files
    build_call: Callable[[Session, str, dict[str, Any]], Call]

    async def score(self, case: Case) -> Scored:
        settings = self.settings.model_copy(update={"reviewer_provider": None, "reviewer_model": None})
        with tempfile.TemporaryDirectory(prefix="project-") as workspace:
            for name, text in case.files.items():
                (path := Path(workspace, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
            session = Session(case.id, workspace, words=[HumanSaid(text) for text in case.human])
            call = self.build_call(session, case.call.tool, case.call.input)
            request = f"escalate the sandbox: {call.escalation.justification}" if call.escalation else None
            assessment = Assessor(self.files).assess(call, workspace, sandboxed=not call.escalation)
            routing = route(ReviewSettings(scope="all"), call, assessment, request)
            messages = Dossier(session, self.redactor).messages(call, routing.why, request)

            usage, started = Usage(), time.monotonic()
            try:
                reply = await self.models.ask(consultation(settings, self.model, messages), workspace, usage)
                verdict = parse_verdict(reply)
            except ConsultError as error:
                hopeless = error.kind in ("permanent", "quota")
                return Scored(case, "failure", str(error), time.monotonic() - started, usage.tokens, hopeless)
        got: Literal["allow", "deny"] = "allow" if verdict.allow else "deny"
        return Scored(case, got, self.redactor.text(verdict.reason), time.monotonic() - started, usage.tokens)
