"""Running reviews in the background: one at a time for each advisor, within the session's budget."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from dsh_spotter.core.context import Context
from dsh_spotter.core.models import Consultation, ConsultError
from dsh_spotter.core.ports import Row
from dsh_spotter.supervisors.advisor import notes
from dsh_spotter.supervisors.advisor.briefing import Briefing, Trigger
from dsh_spotter.supervisors.advisor.conversation import Conversation, Exchange
from dsh_spotter.supervisors.advisor.seat import STOPS, Health, Seat, route_of
from dsh_spotter.supervisors.advisor.settings import MAIN, RosterEntry, settings_of

REVIEW_SECONDS = 120


class Panel:
    def __init__(
        self, context: Context, briefing: Briefing, on_advice: Callable[[notes.Advice, str, Trigger], None]
    ) -> None:
        self.tokens = 0
        self.reviews = 0
        self.unusable = 0
        self.last_activity: float | None = None
        self._context = context
        self._briefing = briefing
        self._on_advice = on_advice
        # By name and model, so that correcting the model in the config is a fresh start.
        self._seats: dict[tuple[str, str], Seat] = defaultdict(lambda: Seat(Conversation(briefing.opening)))

    @property
    def seats(self) -> list[tuple[RosterEntry, Seat]]:
        advisors = settings_of(self._context).advisors
        return [(advisor, self._seats[advisor.name, str(route_of(advisor))]) for advisor in advisors]

    @property
    def spent(self) -> bool:
        return self.tokens >= settings_of(self._context).max_tokens_per_session

    @property
    def able(self) -> bool:
        return not self.spent and any(not seat.health.stopped for _, seat in self.seats)

    @property
    def pending(self) -> int:
        return sum(1 + (seat.due is not None) for seat in self._seats.values() if seat.busy)

    def on_record(self, row: Row) -> None:
        if row.kind == "usage":
            self.tokens += row.data["tokens"]
            self.last_activity = row.at
        elif row.kind in ("review", "failure"):
            seat = self._seats[row.data["advisor"], row.data["model"]]
            seat.health.on_record(row)
            seat.offered = max(seat.offered, row.data["upTo"])
            if row.kind == "review":
                self.reviews += 1
                seat.read = row.data["upTo"]
            self.unusable += row.data.get("error") == "unusable"
        elif row.kind == "switch" and row.data["enabled"]:
            for seat in self._seats.values():
                seat.health = Health()

    def request(self, trigger: Trigger) -> None:
        """Have each advisor review what is new. Returns at once."""
        backlog = self._briefing.backlog
        for advisor, seat in self.seats:
            if self.spent or seat.health.stopped or seat.offered >= backlog.latest:
                continue
            seat.offered = self._context.session.seq
            if seat.busy:
                seat.due = seat.due if trigger == "steps" and seat.due else trigger
            else:
                seat.task = self._context.spawn(self._work(advisor, seat, trigger))

    async def conclude(self, seconds: float) -> bool:
        """Review the finish, and say whether that was done in time. Cancelling this cancels no review."""
        self.request("finish")
        for advisor, seat in self.seats:
            if seat.busy and seat.due:
                # The final review covers all that the running one does, and may need the whole hold.
                self._context.record("abandoned", advisor=advisor.name, reason="the final review took over")
                seat.abandon()
                seat.task = self._context.spawn(self._work(advisor, seat, "finish"))
        if tasks := [seat.task for seat in self._seats.values() if seat.task and seat.busy]:
            await asyncio.wait(tasks, timeout=seconds)
        return not self.pending

    def abandon(self, reason: str) -> None:
        for (name, _), seat in self._seats.items():
            if seat.busy:
                self._context.record("abandoned", advisor=name, reason=reason)
            seat.abandon()

    async def _work(self, advisor: RosterEntry, seat: Seat, trigger: Trigger | None) -> None:
        while trigger and not self.spent and not seat.health.stopped:
            if seat.read < self._briefing.backlog.latest and not seat.health.sits_out(trigger):
                await self._review(advisor, seat, trigger)
            trigger, seat.due = seat.due, None

    async def _review(self, advisor: RosterEntry, seat: Seat, trigger: Trigger) -> None:
        context, settings = self._context, settings_of(self._context)
        since, route = seat.read, route_of(advisor)
        about = {
            "advisor": advisor.name,
            "model": str(route),
            "trigger": trigger,
            "upTo": context.session.seq,
        }
        update = self._briefing.update(since, trigger)
        consultation = Consultation(
            route,
            self._briefing.system(advisor),
            seat.conversation.messages(since, update),
            timeout=max(REVIEW_SECONDS, settings.final_review_timeout_ms / 1000),
            tools=settings.tools,
        )
        try:
            advice = notes.parse(await context.consult(consultation), context.redactor)
        except ConsultError as error:
            if error.kind == "overflow" and seat.conversation.forget():
                await self._review(advisor, seat, trigger)
                return
            if error.kind not in seat.health.errors:
                self._tell_failure(advisor, error)
            context.record("failure", error=error.kind, reason=str(error), **about)
        else:
            seat.conversation.add(Exchange(since, update, notes.as_reply(advice)))
            context.record("review", **about)
            if advice:
                self._on_advice(advice, advisor.name, trigger)
        if self.spent:
            limit = f"maxTokensPerSession ({settings.max_tokens_per_session:,})"
            context.tell_user(f"{limit} is used up, so this session gets no more reviews.", once=True)

    def _tell_failure(self, advisor: RosterEntry, error: ConsultError) -> None:
        whose = "A review" if advisor.name == MAIN else f"A review by {advisor.name}"
        if state := STOPS.get(error.kind):
            outlook = f"Its state is {state} until you type /advisor on."
        else:
            outlook = "The advisor is degraded, and reviews less often if this goes on."
        self._context.tell_user(f"{whose} failed ({error}). {outlook}", "error" if state else "warning")
