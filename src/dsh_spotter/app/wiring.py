"""Real ports for a host adapter."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dsh_spotter.app.files import LocalFiles
from dsh_spotter.app.registry import Registry, discover
from dsh_spotter.config.home import Home
from dsh_spotter.config.live import LiveConfig
from dsh_spotter.consult.consultant import Consultant
from dsh_spotter.consult.provider import Provider
from dsh_spotter.core.children import Children
from dsh_spotter.core.engine import Engine
from dsh_spotter.core.ports import Host, Ports, Row
from dsh_spotter.core.session import Session
from dsh_spotter.evidence.secrets import KeyedRedactor, secret_values
from dsh_spotter.journal.writer import SqliteJournal


@dataclass(frozen=True, slots=True)
class App:
    registry: Registry
    config: LiveConfig
    journal: SqliteJournal
    ports: Ports

    def engine(self, session: Session, parent: Engine | None = None) -> Engine:
        return Engine(session, self.registry.supervisors, self.ports, parent)


def wire(
    home: Home,
    host: Host,
    provider: Provider,
    *,
    host_home: Path,
    environment: Mapping[str, str],
    children: Children | None = None,
    overrides: Mapping[str, Any] | None = None,
    on_row: Callable[[Row], None] = lambda row: None,
) -> App:
    registry = discover()
    config = LiveConfig(home.config, registry.schema, overrides)
    redactor = redactor_for(home, environment)
    journal = SqliteJournal(
        home.journal, on_row, lambda text: host.tell_user("", "error", f"[spotter] {text}")
    )
    files = LocalFiles(home, host_home)
    ports = Ports(config, journal, redactor, Consultant(provider, redactor), files, host, children)
    return App(registry, config, journal, ports)


def redactor_for(home: Home, environment: Mapping[str, str]) -> KeyedRedactor:
    try:
        key = home.redaction_key()
    except OSError:
        # The journal is in the same folder, and reports that it cannot be written.
        key = os.urandom(32)
    return KeyedRedactor(key, secret_values(environment))
