"""The bridge's questions on behalf of a browser. None of them needs a session to be loaded."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from typing import Any

from dsh_spotter.app.wiring import App
from dsh_spotter.core.gate import DECISION_ROWS
from dsh_spotter.core.ports import JournalError
from dsh_spotter.core.supervisor import UsageError
from dsh_spotter.hosts.dsh.form import read_form, save_form, team_of
from dsh_spotter.hosts.dsh.wire import Params
from dsh_spotter.journal.timeline import timeline
from dsh_spotter.supervisors.team import DEFAULT, effective_roles, preset_id

# A failed review or an undelivered blocker is told by the decision or the notice that comes with it.
_SHOWN = (*DECISION_ROWS, "note", "notice", "approve", "quarantined")


class Pages:
    def __init__(self, app: App, config_changed: Callable[[], None]) -> None:
        self._app = app
        self._config_changed = config_changed
        self.by_method: Mapping[str, Callable[[Params], Awaitable[Any]]] = {
            "timeline": self._timeline,
            "form": self._form,
            "save": self._save,
            "presets": self._presets,
        }

    async def _timeline(self, params: Params) -> dict[str, Any]:
        session, limit = str(params["session"]), int(params["limit"])
        try:
            return asdict(
                await self._app.journal.read(session, lambda s: timeline(s, session, _SHOWN, limit))
            )
        except JournalError as error:
            raise UsageError(f"The journal cannot be read: {error}") from None

    async def _form(self, params: Params) -> dict[str, Any]:
        config = self._app.config
        return await asyncio.to_thread(read_form, config.file, config.schema)

    async def _save(self, params: Params) -> dict[str, Any]:
        config = self._app.config
        # On a thread, because another editor may hold the file's lock.
        answer = await asyncio.to_thread(
            save_form, config.file, config.schema, params["revision"], params["values"]
        )
        if answer.get("saved"):
            config.reload()
            self._config_changed()
        return answer

    async def _presets(self, params: Params) -> dict[str, Any] | None:
        """None while no config has loaded: its teams are then unknown, which is not the same as deleted."""
        if not self._app.config.usable:
            return None
        team = team_of(self._app.config.loaded)
        presets = {
            preset_id(id): {
                "name": None if id == DEFAULT else name,
                "roles": [role.name for role in effective_roles(team, id).values() if role.enabled],
            }
            for id, name in team.names.items()
        }
        return {"presets": presets, "default": preset_id(team.chosen) if team.enabled else None}
