"""Every check in turn. One that fails stops only those that depend on it."""

import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsh_spotter.app.registry import discover
from dsh_spotter.config.document import ConfigError, Document
from dsh_spotter.config.home import Home
from dsh_spotter.config.schema import Loaded, Schema
from dsh_spotter.hosts.dsh import launch
from dsh_spotter.hosts.dsh.doctor.files import check_journal, check_profiles
from dsh_spotter.hosts.dsh.doctor.findings import Finding
from dsh_spotter.hosts.dsh.doctor.host import check_bridge, check_models, check_sandbox
from dsh_spotter.hosts.dsh.install.profile import Profile
from dsh_spotter.hosts.dsh.launch import Dsh, HostError, Rows
from dsh_spotter.hosts.dsh.probe import Answers, ask_host
from dsh_spotter.hosts.dsh.web import REPAIR
from dsh_spotter.supervisors.advisor.settings import AdvisorSettings


@dataclass(frozen=True, slots=True)
class Subject:
    """The way of starting dsh that is to be examined."""

    profile: str | None
    dsh_path: str | None
    patches: Sequence[Path]
    rows: Callable[[Loaded], Rows]


def examine(home: Home, subject: Subject) -> Iterator[Finding]:
    schema = discover().schema
    loaded = yield from _config(home, schema)
    yield check_journal(home)
    homes = dict.fromkeys([launch.host_home(home.embedded_host), launch.host_home()])
    yield from check_profiles(list(homes))

    name = subject.profile or "headless"
    installed = subject.profile is not None and Dsh((), "", launch.host_home()).has_spotter(name)
    if subject.profile and not installed:
        text = f"Spotter is not installed in {Profile(launch.host_home(), name).folder}"
        fix = f"For plain dsh, run `spotter install --profile {name}`. `spotter web` needs none."
        yield Finding("install", "warn", text, fix)
    answers = yield from _host(home, subject, name, installed, subject.rows(loaded or schema.defaults()))
    if answers is None:
        for check in ("bridge", "sandbox", "credentials", "models"):
            yield Finding(check, "skip", "needs a host that starts")
        return
    remedy = f"Run `spotter install --profile {name}`" if installed else "Reinstall dsh-spotter"
    yield from check_bridge(answers, f"{remedy}, unless a finding above or a patch of yours is the cause.")
    yield check_sandbox(answers)
    yield from check_models(answers, schema, loaded)


def _config(home: Home, schema: Schema) -> Generator[Finding, None, Loaded | None]:
    try:
        loaded = schema.load(Document.read(home.config))
    except ConfigError as error:
        yield Finding("config", "fail", str(error), "Correct that. Until then, gated calls go to the human.")
        return None
    yield Finding("config", "ok", f"{home.config} is valid" if home.config.exists() else "defaults; no file")
    for warning in loaded.warnings:
        yield Finding("config", "warn", warning, "Install that supervisor, or remove its section.")
    advisor = loaded.settings["advisor"]
    if isinstance(advisor, AdvisorSettings) and advisor.enabled and not (advisor.provider and advisor.model):
        fix = "Set advisor.provider and advisor.model with `spotter config set`."
        yield Finding("config", "warn", "the advisor is enabled but has no model to ask", fix)
    return loaded


def _host(
    home: Home, subject: Subject, name: str, installed: bool, rows: Rows
) -> Generator[Finding, None, Answers | None]:
    try:
        dsh = launch.users_dsh(subject.dsh_path) if installed else launch.find_dsh(home, subject.dsh_path)
        launch.check_bootable(launch.supported(dsh))
    except HostError as error:
        # These errors say what is wrong in one sentence, and go on to the fix.
        text, _, fix = str(error).partition(". ")
        yield Finding(
            "host", "fail", text, fix or f"Name a dsh {launch.SUPPORTED}.x with --dsh, or leave it out."
        )
        return None
    how = "installed in" if installed else "launched on"
    yield Finding("host", "ok", f"dsh {dsh.version}, with Spotter {how} {Profile(dsh.home, name).folder}")
    try:
        if installed:
            return ask_host(dsh, dsh.environment(home), name, rows, subject.patches)
        return _launched(dsh, home, name, rows, subject.patches)
    except (HostError, OSError) as error:
        fix = f"Correct what it names. `dsh --profile {name} --dump-config` shows the profile's rows."
        yield Finding("host", "fail", str(error), fix)
        return None


def _launched(dsh: Dsh, home: Home, name: str, rows: Rows, patches: Sequence[Path]) -> Answers:
    home.create()
    with tempfile.TemporaryDirectory(prefix="spotter-") as folder:
        if Profile(dsh.home, name).is_web:
            (repair := Path(folder, "repair.patch.yml")).write_text(REPAIR, encoding="utf-8")
            patches = [repair, *patches]
        return ask_host(dsh, dsh.environment(home), name, [*rows, *launch.mount_rows(dsh, name)], patches)
