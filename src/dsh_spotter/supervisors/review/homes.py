"""Whether a path or a piece of text leads into Spotter's home or the harness's."""

import posixpath
import re
from collections.abc import Iterable

from dsh_spotter.core.ports import Files
from dsh_spotter.evidence.shell import UNKNOWN
from dsh_spotter.supervisors.review.paths import is_glob, may_be_within, may_hold, within

# What a search by name has to match to do harm in a home.
_VITAL = ("config.yaml", "journal.db", "redaction.key", "cordis.patch.yml", "package.json")
_FINDS_HOME = re.compile(r"~|home|userprofile|expanduser", re.IGNORECASE)
_RUNS_SPOTTER = re.compile(
    r"spotter(?:\.exe)?\W{1,8}(?:config\W{1,8}(?:set|import)|(?:un)?install|log\W[^\n]{0,200}?--prune)\b"
)


class Homes:
    """As seen from one workspace. A workspace that lies inside a home is not part of it."""

    def __init__(self, files: Files, workspace: str) -> None:
        self._folders = tuple(files.protected)
        self._user_home = files.user_home
        self.workspace = files.resolve(workspace)
        spellings = dict.fromkeys((workspace, self.workspace))
        self._open = [w for w in spellings if w not in self._folders and self._inside(w)]
        self._vital = [f"{folder}/{name}" for folder in self._folders for name in _VITAL]
        names = {posixpath.basename(folder) for folder in self._folders}
        self._names = (*names, "_HOME")
        hidden = _any_of(name for name in names if name.startswith(".")).pattern
        self._hidden = re.compile(rf"(?<!\w/)(?<!\w){hidden}")
        self._after_unknown = re.compile(rf"(?:{UNKNOWN}|\$[\w:]{{1,40}}|[)}}%])\"?/{hidden}")
        below_home = [f[len(files.user_home) :] for f in self._folders if within(f, files.user_home)]
        homes = [f"{home}{rest}" for rest in below_home for home in ("~", "$HOME", "${HOME}")]
        self._named = _any_of((*self._folders, *homes, "SPOTTER_HOME", "DSH_HOME"))
        own = files.resolve(files.spotter_home)
        hosts = [folder for folder in self._folders if files.resolve(folder) != own]
        self.variables = {"SPOTTER_HOME": files.spotter_home, "DSH_HOME": (*hosts, own)[0]}

    def hold(self, pattern: str) -> bool:
        """Whether writing to it could change a home."""
        if not is_glob(pattern) and not pattern.startswith(self._folders):
            return False
        if "**" in pattern and any(may_hold(pattern, path) for path in self._vital):
            return True
        return any(
            may_be_within(pattern, folder)
            and not any(within(pattern, w) and not within(folder, w) for w in self._open)
            for folder in self._folders
        )

    def go_with(self, pattern: str) -> bool:
        """Whether deleting or moving it could change a home."""
        return self.hold(pattern) or any(may_hold(pattern, folder) for folder in self._folders)

    def named_in(self, text: str) -> bool:
        if not any(name in text for name in self._names):
            return False
        for workspace in self._open:
            tail = re.escape(workspace.removeprefix(self._user_home))
            text = re.sub(rf"{tail}(?![\w.-]|/\.\.)", "/", text)
        if self._named.search(text) or self._after_unknown.search(text):
            return True
        # A project may have a `.dsh` of its own, so the bare name counts only beside a way to the home.
        return bool(self._hidden.search(text) and _FINDS_HOME.search(text))

    def _inside(self, path: str) -> bool:
        return any(within(path, folder) for folder in self._folders)


def runs_spotter(text: str) -> bool:
    """For code that cannot be followed: whether it spells out a command that changes Spotter."""
    return "spotter" in text and _RUNS_SPOTTER.search(text) is not None


def _any_of(words: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:{'|'.join(map(re.escape, words)) or '(?!)'})(?![\w-]|\.\w)")
