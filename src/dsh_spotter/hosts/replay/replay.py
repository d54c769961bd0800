"""Replaying a file: each session or run in it, through an engine of its own."""

import io
import os
from collections.abc import Callable, Iterator

from dsh_spotter.app.registry import BUILT_IN
from dsh_spotter.config.schema import Loaded
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import Files, Ports
from dsh_spotter.core.session import Session
from dsh_spotter.evidence.secrets import KeyedRedactor, secret_values
from dsh_spotter.hosts.replay import logs
from dsh_spotter.hosts.replay.lines import Damage, OnDamage, Unreadable, records
from dsh_spotter.hosts.replay.player import Player, Report
from dsh_spotter.hosts.replay.ports import FixedConfig, NoHost, NoJournal, NoModels
from dsh_spotter.hosts.replay.runs import Run, parse_run

_CHECKS = tuple(BUILT_IN[section] for section in ("todoGuard", "loopGuard", "autoReview"))


class Replay:
    def __init__(self, loaded: Loaded, files: Files, warn: Callable[[str], None]) -> None:
        # The home's own key would have to be created, and a replay writes nothing.
        redactor = KeyedRedactor(os.urandom(32), secret_values(os.environ))
        self._ports = Ports(FixedConfig(loaded), NoJournal(), redactor, NoModels(), files, NoHost(warn))

    def reports(self, file: io.BufferedReader, name: str, damaged: OnDamage) -> Iterator[Report]:
        """`name` stands in for the id of a session whose header is lost."""
        log: logs.Log | None = None
        player: Player | None = None
        for number, value in records(file, damaged):
            starts = logs.is_header(value)
            if starts and (version := value.get("version")) != logs.VERSION:
                damaged(Damage(number, f"a dsh log of version {version}; only {logs.VERSION} can be read"))
                break
            if starts or (log is None and logs.is_event(value)):
                if player:
                    yield player.finish()
                log = logs.Log(value, name)
                player = self._player(log.session)
            try:
                if log is None or "steps" in value:
                    yield self._report(parse_run(value))
                elif player and not starts:
                    player.play(log.events(value))
            except Unreadable as error:
                damaged(Damage(number, str(error)))
        if player:
            yield player.finish()

    def _report(self, run: Run) -> Report:
        player = self._player(Session(run.id, run.workspace))
        player.play(run.events())
        return player.finish()

    def _player(self, session: Session) -> Player:
        return Player(Engine(session, _CHECKS, self._ports))
