"""Which models the host would list with the old home's providers, asked without starting it there."""

import tempfile
from pathlib import Path

from dsh_spotter.config.home import Home
from dsh_spotter.hosts.dsh.install.patch import NO_ROWS, Patch
from dsh_spotter.hosts.dsh.launch import locate
from dsh_spotter.hosts.dsh.migrate.keys import leaves
from dsh_spotter.hosts.dsh.migrate.sources import OldHome
from dsh_spotter.hosts.dsh.probe import Answers, ask_host


def ask_scratch_host(old: OldHome) -> Answers:
    # dsh lists a provider's models only if it has a key. It sends none to do so, so any will serve.
    names = [str(name) for key, name in leaves(old.model_rows) if key[-1] == "apiKeyEnv"]
    keys = dict.fromkeys(["DEEPSEEK_API_KEY", *names], "unused")
    with tempfile.TemporaryDirectory(prefix="spotter-") as scratch:
        patch = Patch(Path(scratch, "models.patch.yml"), NO_ROWS)
        for id, config in old.model_rows.items():
            patch.append({"id": id, "config": config}, "from the old home")
        patch.path.write_text(patch.text, encoding="utf-8")
        dsh = locate(None, Path(scratch, "dsh"))
        environment = dsh.environment(Home(Path(scratch))) | keys | {"DSH_TELEMETRY_DISABLED": "1"}
        return ask_host(dsh, environment, "headless", [], [patch.path])
