"""dsh homes as files, for tests that start no host."""

import json
import os

WEB = ["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"]
USERS_PATCH = """\
# My own rows.
- id: tool-bash   # keep it off on Windows
  disabled: !!js process.platform === 'win32'

- {id: tool-todo, config: {allowParallelInProgress: false}}
# The end.
"""


def make_profile(home, name="web", patch=USERS_PATCH, bundles=WEB):
    """A profile written by hand: its manifest is not in dsh's own layout."""
    (folder := home / "profiles" / name).mkdir(parents=True)
    manifest = {"name": "mine", "dsh": {"profile": {"bundles": bundles}}}
    (folder / "package.json").write_text(json.dumps(manifest, indent="\t"))
    (folder / "cordis.patch.yml").write_text(patch)
    return folder


def fake_dsh(folder, version):
    """A dsh that only tells its version, and logs how it was called."""
    folder.mkdir(exist_ok=True)
    (program := folder / "dsh").write_text(f'#!/bin/sh\necho "$@" >> "$0.calls"\necho {version}\n')
    program.chmod(0o755)
    return program


def snapshot(folder):
    """Every file, link and folder, but for the one that dsh writes anew whenever it reads a profile."""
    return {
        str(path.relative_to(folder)): (
            os.fspath(path.readlink()) if path.is_symlink() else path.is_file() and path.read_bytes()
        )
        for path in folder.rglob("*")
        if path.name != "cordis.yml"
    }
