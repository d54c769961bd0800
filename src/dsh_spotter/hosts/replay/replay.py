"""Replaying one recording, through an engine of its own."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from dsh_spotter.app.check import AssumedFiles
from dsh_spotter.app.registry import BUILT_IN
from dsh_spotter.config.home import Home
from dsh_spotter.config.schema import Loaded
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import Ports
from dsh_spotter.core.session import Session
from dsh_spotter.evidence.secrets import KeyedRedactor, secret_values
from dsh_spotter.hosts.replay import logs
from dsh_spotter.hosts.replay.lines import Damage, OnDamage, Unreadable, records
from dsh_spotter.hosts.replay.player import Player, Report
from dsh_spotter.hosts.replay.ports import FixedConfig, NoHost, NoJournal, NoModels
from dsh_spotter.hosts.replay.runs import parse_run

_CHECKS = ("todoGuard", "loopGuard", "autoReview")


@dataclass(frozen=True, slots=True)
class Recording:
    """A dsh session or a run, as numbered lines."""

    file: Path
    is_log: bool
    lines: list[tuple[int, dict[str, Any]]]


@dataclass(slots=True)
class Played:
    file: Path
    report: Report | None = None
    damage: list[Damage] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def recordings(file: io.BufferedReader, path: Path, damaged: OnDamage) -> Iterator[Recording]:
    log: list[tuple[int, dict[str, Any]]] = []
    skipping = False
    for number, value in records(file, damaged):
        if logs.is_header(value):
            if log:
                yield Recording(path, True, log)
            if skipping := (version := value.get("version")) != logs.VERSION:
                damaged(Damage(number, f"a dsh log of version {version}; only {logs.VERSION} can be read"))
            log = [] if skipping else [(number, value)]
        elif "steps" in value or not (log or skipping or logs.is_event(value)):
            yield Recording(path, False, [(number, value)])
        elif not skipping:
            log.append((number, value))
    if log:
        yield Recording(path, True, log)


class Replay:
    def __init__(self, loaded: Loaded, home: Home, host_home: Path) -> None:
        self._config = FixedConfig(loaded)
        self._files = AssumedFiles(home, host_home)
        # Nothing is run, so no link changes.
        self._files.resolve = lru_cache(10_000)(self._files.resolve)  # type: ignore[method-assign]
        # The home's own key would have to be created, and a replay writes nothing.
        self._redactor = KeyedRedactor(os.urandom(32), secret_values(os.environ))

    def play(self, recording: Recording) -> Played:
        played = Played(recording.file)
        first_number, first = recording.lines[0]
        if recording.is_log:
            log = logs.Log(first, str(recording.file))
            player = self._player(log.session, played)
            for number, value in recording.lines[logs.is_header(first) :]:
                try:
                    player.play(log.events(value))
                except Unreadable as error:
                    played.damage.append(Damage(number, str(error)))
        else:
            try:
                run = parse_run(first)
            except Unreadable as error:
                return Played(recording.file, damage=[Damage(first_number, str(error))])
            player = self._player(Session(run.id, run.workspace), played)
            player.play(run.events())
        played.report = player.finish()
        return played

    def _player(self, session: Session, played: Played) -> Player:
        host = NoHost(played.warnings.append)
        ports = Ports(self._config, NoJournal(), self._redactor, NoModels(), self._files, host)
        return Player(Engine(session, [BUILT_IN[section] for section in _CHECKS], ports))
