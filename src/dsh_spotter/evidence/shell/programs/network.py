"""Programs that talk to other machines. Fetching passes; sending does not."""

import posixpath
import re

from dsh_spotter.evidence.shell.effects import Kind
from dsh_spotter.evidence.shell.findings import Invocation, Rule
from dsh_spotter.evidence.shell.programs.options import Options

_LOOPBACK = re.compile(r"(?:\w+://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::[^/@]*)?(?:[/?].*)?")
_REMOTE_PATH = re.compile(r"[^/]+:")
_CURL_SENDS = (
    "-d -F -T --data --data-raw --data-binary --data-urlencode --data-ascii --form --form-string --json "
    "--upload-file"
)
_CURL_VALUED = (
    f"{_CURL_SENDS} -o -X -H -A -u -b -c -e -m -w -x -D -K -r --output --request --header --user --url "
    "--user-agent --cookie --cookie-jar --max-time --connect-timeout --retry --write-out --cacert --proxy"
)
_WGET_SENDS = "--post-data --post-file --body-data --body-file"


def _request(call: Invocation, urls: list[str], methods: list[str], *, has_body: bool) -> None:
    methods = [method.upper() for method in methods]
    local = bool(urls) and all(map(_LOOPBACK.fullmatch, urls))
    # Posting to a server on this machine is how one is tested.
    if "DELETE" in methods or (not local and (has_body or set(methods) - {"GET", "HEAD", "OPTIONS"})):
        call.flag(Kind.REACH, f"sends data to a server ({call.name})")


def _saves(call: Invocation, names: list[str]) -> None:
    call.writes(name for name in names if name != "-")
    call.shell.found.downloads.update(map(posixpath.basename, names))


def _file_names(urls: list[str]) -> list[str]:
    return [posixpath.basename(url.partition("?")[0]) or "index.html" for url in urls]


def _curl(call: Invocation) -> bool:
    options = Options(call.args, _CURL_VALUED)
    urls = options.operands + options.values("--url")
    _request(call, urls, options.values("-X --request"), has_body=options.has(_CURL_SENDS))
    named = _file_names(urls) if options.has("-O --remote-name") else []
    _saves(call, options.values("-o --output") + named or ["-"])
    return False


def _wget(call: Invocation) -> bool:
    options = Options(call.args, f"{_WGET_SENDS} -O -P -o -T -t -U --output-document --method --header")
    _request(call, options.operands, options.values("--method"), has_body=options.has(_WGET_SENDS))
    folders = options.values("-P --directory-prefix")
    named = [posixpath.join(*folders, name) for name in _file_names(options.operands)]
    _saves(call, options.values("-O --output-document") or named)
    return False


def _httpie(call: Invocation) -> bool:
    operands = Options(call.args, "-a -o --auth --output").operands
    methods = [word for word in operands[:1] if word.isalpha() and word.isupper()]
    url, *items = operands[len(methods) :] or [""]
    has_body = any(re.match(r"[^=:]*(?::=|=(?!=)|@)", item) for item in items)
    _request(call, [f"localhost{url}" if url.startswith(":") else url], methods, has_body=has_body)
    call.shell.found.downloads.add("-")
    return False


def _socket(call: Invocation) -> bool:
    options = Options(call.args, "-w -p -q -e -c")
    local = any(map(_LOOPBACK.fullmatch, options.operands))
    if options.has("-e -c") or not (local or options.has("-z")):
        call.flag(Kind.REACH, f"opens a connection ({call.name})")
    return False


def _rsync(call: Invocation) -> bool:
    options = Options(call.args, "-e -f --exclude --include --filter --exclude-from --files-from --rsh")
    *sources, target = options.operands or [""]
    if any(map(_REMOTE_PATH.match, options.operands)):
        call.flag(Kind.REACH, "copies to or from another machine (rsync)")
    if options.has("-n --dry-run"):
        return False
    if options.has("--remove-source-files"):
        for source in sources:
            call.relates(Kind.MOVE, "moves", source, target)
    if sources and not _REMOTE_PATH.match(target):
        if any(flag.startswith("--del") for flag, _ in options.flags):
            call.deletes([f"{target}/**/*"])
        call.writes([target, *(posixpath.join(target, posixpath.basename(source)) for source in sources)])
    return False


RULES: dict[str, Rule] = {
    "curl": _curl,
    "wget": _wget,
    "http https xh": _httpie,
    "nc ncat netcat telnet": _socket,
    "rsync": _rsync,
}
