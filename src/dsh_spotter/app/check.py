"""How auto-review would route a call, with no session behind it."""

from typing import Any, cast

from dsh_spotter.app.files import LocalFiles
from dsh_spotter.config.schema import Loaded
from dsh_spotter.core.events import Call
from dsh_spotter.supervisors.review import AutoReview
from dsh_spotter.supervisors.review.risk import Assessor
from dsh_spotter.supervisors.review.routing import is_read_only, route
from dsh_spotter.supervisors.review.settings import ReviewSettings


class AssumedFiles(LocalFiles):
    """For judging a call out of its time: any path may have existed."""

    def exists(self, path: str) -> bool:
        return True


class Checker:
    def __init__(self, config: Loaded, files: AssumedFiles, workspace: str) -> None:
        self._settings = cast(ReviewSettings, config.settings[AutoReview.name])
        self._assessor = Assessor(files)
        self._workspace = workspace

    def check(self, call: Call, request: str | None) -> dict[str, Any]:
        assessment = self._assessor.assess(call, self._workspace, sandboxed=True)
        routing = route(self._settings, call, assessment, request, enabled=self._settings.enable_by_default)
        return {"readOnly": is_read_only(call, assessment), "route": routing.route, "why": routing.why}
