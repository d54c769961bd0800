"""dsh's web profile: the repair that the PyPI build needs, and serving it with Spotter mounted."""

import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from dsh_spotter.hosts.dsh.launch import Dsh, Rows, command_line, mount_rows

# The PyPI build nests the directory picker where the workspace controller cannot import it, and the
# page then shows only "Failed to load plugins". A row's `disabled` is evaluated just before its import,
# which makes it the place to show Node the way. That build also lacks the kit that office-to-pdf needs.
# `pkg` marks the PyPI build; on any other, both rows come to `disabled: false`.
REPAIR = """\
- id: workspace-controller
  disabled: !!js >-
    (() => {
    const picker = '@deepseek-ai/dsh-host-directory-picker', done = Symbol.for('dsh-spotter.picker');
    if (!('pkg' in process) || globalThis[done]) return false;
    globalThis[done] = true;
    const { createRequire, registerHooks } = process.getBuiltinModule('node:module');
    const { pathToFileURL } = process.getBuiltinModule('node:url');
    const url = pathToFileURL(createRequire(baseUrl).resolve(picker)).href;
    const found = { url, format: 'module', shortCircuit: true };
    registerHooks({ resolve: (name, context, next) => name === picker ? found : next(name, context) });
    return false;
    })()
- id: office-to-pdf
  disabled: !!js "'pkg' in process"
"""


def serve(
    dsh: Dsh, environment: Mapping[str, str], rows: Rows, patches: Sequence[Path], flags: Sequence[str]
) -> int:
    """Run the web profile until it ends, and return its exit code as a shell would report it."""
    with tempfile.TemporaryDirectory(prefix="spotter-") as folder:
        (repair := Path(folder, "repair.patch.yml")).write_text(REPAIR, encoding="utf-8")
        with (
            command_line(dsh, "web", [*rows, *mount_rows(dsh, "web")], [repair, *patches]) as command,
            # In a session of its own the host hears Ctrl-C once, from us; twice would skip its clean-up.
            subprocess.Popen([*command, *flags], env=environment, start_new_session=True) as host,
        ):
            code = _wait(host)
    return code if code >= 0 else 128 - code


def _wait(host: "subprocess.Popen[bytes]") -> int:
    def forward(number: int, _: object) -> None:
        # dsh cleans up after the other two, but a hang-up would end it on the spot.
        host.send_signal(signal.SIGTERM if number == signal.SIGHUP else number)

    # A signal that is ignored, as a hang-up is under nohup, stays so.
    heard = [
        n for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, forward) for number in heard}
    try:
        return host.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
