"""One call's effects, weighed in order against the disk and what the agent has made."""

import posixpath

from dsh_spotter.core.ports import Files
from dsh_spotter.evidence.shell import Effect, Kind, Run
from dsh_spotter.supervisors.review.homes import Homes, runs_spotter
from dsh_spotter.supervisors.review.origins import GONE, HOLDS_OLD, MADE, Origins
from dsh_spotter.supervisors.review.paths import fixed_part, lineage, may_be_within, may_hold, within

MAX_PATH = 4096
_MAX_WORK = 20_000
"""Roughly in look-ups on the disk, of which each folder in a path costs one."""


class Survey:
    def __init__(self, files: Files, homes: Homes, origins: Origins, workspace: str, sandboxed: bool) -> None:
        self.risks: list[str] = []
        self.tampering: str | None = None
        self.blind = False
        """Something is changed or run that the analysis could not name."""
        self.only_reads = True
        """False once a query turns out to change its database, or may do."""
        self.on_success: list[list[str]] = []
        self.on_failure: list[list[str]] = []
        self._files = files
        self._homes = homes
        self._origins = self._shared = origins
        self._workspace = workspace
        self._sandboxed = sandboxed
        self._work = 0
        self._links: dict[str, str] = {}
        """Made earlier in the same command, so not on the disk yet."""

    def weigh(self, effect: Effect) -> None:
        if effect.path and not self._affords(100 if effect.target else 20, effect.path, effect.target or ""):
            return
        match effect.kind:
            case Kind.WRITE | Kind.REDIRECT:
                if path := self._write(effect.path):
                    self._note_made(path, even_on_failure=effect.kind is Kind.REDIRECT)
            case Kind.DELETE:
                self._delete(effect)
            case Kind.MOVE:
                self._move(effect)
            case Kind.LINK:
                self._link(effect)
            case Kind.CHECKOUT:
                exists = self._files.exists
                if effect.path and effect.target and exists(effect.path) and not exists(effect.target):
                    self.risks.append(effect.what)
            case Kind.QUERY:
                self.only_reads &= effect.path is not None and self._settled(effect.path)
            case Kind.SPOTTER:
                self._tampers(effect.what)
            case Kind.SYSTEM if self._sandboxed:
                pass
            case _:
                self.blind |= effect.kind is Kind.UNREADABLE
                self.risks.append(effect.what)

    def suspect(self, run: Run) -> None:
        """A program whose effects are unknown may change whatever it is pointed at."""
        folders = [folder for folder in run.folders if folder]
        values = (arg.rpartition("=")[2] for arg in run.args if len(arg) < MAX_PATH and "\n" not in arg)
        words = {value for value in values if not value.startswith("-")}
        paths = {posixpath.normpath(posixpath.join(f, word)) for f in folders for word in (".", *words)}
        if not self._affords(0, *paths):
            return
        if any(self._homes.hold(form) for path in paths for form in self._forms(path)):
            self._tampers(f"points {run.program} at Spotter's or the harness's home")
        elif run.program != "git":  # Whose text is commit messages.
            for text in (*run.args, run.stdin):
                self.read_code(text)

    def read_code(self, text: str) -> None:
        if self._homes.named_in(text):
            self._tampers("runs code that names Spotter's or the harness's home")
        elif runs_spotter(text):
            self._tampers("runs code that names a spotter command which changes it")

    def _affords(self, work: int, *paths: str) -> bool:
        self._work += work + sum(path.count("/") for path in paths)
        if self._work > _MAX_WORK:
            self.risks.append("cannot be read: too many paths")
            self.blind, self.only_reads = True, False
        return self._work <= _MAX_WORK

    def _settled(self, database: str) -> bool:
        real = self._forms(database)[1]
        journals = (self._files.read(real + suffix, 1) for suffix in ("-wal", "-journal"))
        return self._files.exists(real) and not any(journals)

    def _tampers(self, how: str) -> None:
        self.tampering = self.tampering or how

    def _forms(self, path: str) -> tuple[str, str]:
        """As written, and with symbolic links followed."""
        real = path[:MAX_PATH]
        for link, origin in reversed(self._links.items()):
            if within(real, link):
                real = origin + real[len(link) :]
        return path, self._files.resolve(real)

    def _write(self, path: str | None) -> str | None:
        """Gives the place that is really written."""
        if path is None:
            self.blind = True
            if not self._sandboxed:
                self.risks.append("writes to a path that is only known when it runs")
            return None
        forms = self._forms(path)
        self.blind |= "*" in path
        if any(map(self._homes.hold, forms)):
            self._tampers(f"changes {path}")
        real = forms[1]
        if not self._sandboxed and not any(within(real, f) for f in (self._workspace, *self._files.temp)):
            self.risks.append(f"writes outside the workspace: {path}")
        return real

    def _remove(self, effect: Effect) -> bool:
        """Whether what leaves its place may have been there before the agent came."""
        if effect.path is None:
            self.blind = True
            return True
        forms = self._forms(effect.path)
        self.blind |= "*" in effect.path
        if any(map(self._homes.go_with, forms)):
            self._tampers(effect.what)
        # Deleting a link spares what it points at, but not with a slash after it: both have to be spare.
        folder, name = posixpath.split(effect.path)
        itself = posixpath.join(self._forms(folder)[1], name)
        old = not all(map(self._expendable, {itself, forms[1]}))
        self._note(GONE, itself)
        return old

    def _delete(self, effect: Effect) -> None:
        if self._remove(effect):
            self.risks.append(effect.what)

    def _move(self, effect: Effect) -> None:
        old = self._remove(effect)
        if not self._sandboxed:
            self._write(effect.path)
        target = self._write(effect.target)
        if target is None:
            self.risks += [f"{effect.what} to a path that is only known when it runs"] if old else []
        elif old:
            if target in (self._workspace, *self._files.temp):
                target = posixpath.join(target, posixpath.basename(effect.path or "*"))
            self._note(HOLDS_OLD, target, even_on_failure=True)
        else:
            self._note_made(target)

    def _link(self, effect: Effect) -> None:
        if target := self._write(effect.target):
            self._note_made(target)
        if effect.path and any(map(self._homes.hold, self._forms(effect.path))):
            self._tampers(effect.what)
        if effect.path and effect.target:
            self._links[effect.target] = effect.path

    def _expendable(self, pattern: str) -> bool:
        if self._origins.holds_old(pattern):
            return False
        if self._origins.made(pattern) or not self._files.exists(fixed_part(pattern)):
            return True
        in_temp = any(within(pattern, folder) and pattern != folder for folder in self._files.temp)
        searched = pattern.partition("/**")[0] or "/"
        return (
            in_temp
            and not may_be_within(pattern, self._workspace)
            and not may_hold(searched, self._workspace)
        )

    def _note_made(self, path: str, *, even_on_failure: bool = False) -> None:
        if (
            "*" in path
            or self._files.exists(path)
            or (self._origins.holds_old(path) and self._moved_here(path))
        ):
            return
        # Folders above it that are missing too are made with it.
        for step in lineage(path):
            if self._files.exists(step):
                break
            path = step
        self._note(MADE, path, even_on_failure=even_on_failure)

    def _moved_here(self, path: str) -> bool:
        """Earlier in this command, so that the disk does not show it yet."""
        moves = (old for mark, old in self.on_success if mark == HOLDS_OLD)
        return any(may_hold(old, path) or may_hold(path, old) for old in moves)

    def _note(self, mark: str, path: str, *, even_on_failure: bool = False) -> None:
        if mark == GONE and not self._origins.made(path):
            return
        if self._origins is self._shared:
            self._origins = Origins(self._shared)
        self._origins.apply([(mark, path)])
        self.on_success.append([mark, path])
        if even_on_failure:
            self.on_failure.append([mark, path])
