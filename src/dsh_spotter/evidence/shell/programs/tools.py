"""Tools that are risky only for what their subcommand does, as one table.

A pattern is matched against the arguments, joined by spaces, from the first that is no option. It has
to end where an argument does. `ANY` skips arguments, and an empty pattern matches every use.
"""

import re
from collections import defaultdict
from functools import cache

from dsh_spotter.evidence.shell.effects import Kind
from dsh_spotter.evidence.shell.findings import Invocation

ANY = r"(?:\S+ )*?"
_SHIP = r"(?:deploy|publish|release|upload)(?:[:_-](?!notes|check|build|dry)\S+)?"
_CLOUD_READS = r"(?:describe|list|get|show)(?:-\S+)?|ls|help|version|info|status|read|logs|--version|--help"
# A bucket or an app may be named like a verb that reads, so a verb that changes outweighs one.
_CLOUD_CHANGES = (
    rf"(?!{ANY}--help){ANY}(?:\w+:)?(?:deploy|delete|destroy|terminate|reset|remove|rm|cp|mv|sync|push|put"
    r"|create|update|set)(?:-\S+)?"
)
_INSTALL = "install|reinstall|remove|uninstall|purge|autoremove|upgrade|dist-upgrade|add|del|erase"

_TABLE: dict[tuple[Kind, str], dict[str, str]] = {
    (Kind.REACH, "publishes"): {
        "npm pnpm yarn bun lerna": rf"(?:workspace \S+ )?(?:npm |run |run-script )?{_SHIP}"
        "|unpublish|deprecate|dist-tag|owner",
        "cargo uv poetry hatch pdm flit deno jsr vsce changeset": "publish|yank",
        "twine hf huggingface-cli anaconda": "upload|upload-large-folder",
        "setup.py": f"{ANY}upload",
        "gem helm nuget dotnet pod": "(?:nuget |trunk )?push|yank",
        "mvn mvnw gradle gradlew sbt": rf"{ANY}(?:\S*:)?(?:deploy|publish(?!\w*Local)\w*|release:perform)",
        "make just task rake": rf"{ANY}(?:deploy|publish|upload)(?:[:_-]\S+)?",
        "docker podman buildah docker-compose": f"(?:image |compose |manifest )?push|{ANY}--push",
        "goreleaser semantic-release release-it gh-pages": "",
        "mkdocs": "gh-deploy",
        "hg dvc": "push",
        "svn": "commit|ci|import",
    },
    (Kind.REACH, "reaches another machine"): {
        "ssh scp sftp ftp lftp mosh rsh socat sshpass ssh-copy-id autossh": "",
        "mail mailx sendmail mutt msmtp swaks ngrok cloudflared localtunnel": "",
        "ansible ansible-playbook": "",
        "rclone s3cmd mc": "copy|copyto|cp|sync|mirror|move|mv|put|delete|del|rm|purge",
    },
    (Kind.REACH, "changes a remote service"): {
        "gh glab": r"\S+ (?:create|merge|close|reopen|delete|edit|comment|review|upload|run|rerun|cancel|set"
        r"|add|remove|fork|archive|rename|transfer|sync|ready|enable|disable|lock)"
        rf"|api {ANY}(?:(?:-X|--method)[ =]?(?!GET)\w+|-[fF]|--field|--raw-field|--input)",
        "aws gcloud az gsutil doctl bq oci": rf"{_CLOUD_CHANGES}|(?!{ANY}(?:{_CLOUD_READS})(?!\S))[^-\s]\S*",
        "kubectl oc": "apply|create|delete|replace|patch|edit|scale|drain|cordon|taint|label|annotate|set"
        "|exec|cp|run|expose|rollout (?:restart|undo)",
        "helm": "install|upgrade|uninstall|delete|rollback",
        "terraform tofu terragrunt pulumi cdk sam serverless sls": "apply|destroy|import|up|deploy|remove"
        "|taint|state (?:rm|mv|push)",
        "vercel netlify fly flyctl heroku wrangler firebase railway supabase eb": _CLOUD_CHANGES
        + rf"|(?!{ANY}(?:{_CLOUD_READS}|dev|build|init|start|stop|whoami|emulators)(?![^\s:]))\S*",
    },
    (Kind.DISCARD, "deletes stored data"): {
        "docker podman docker-compose": rf"\S+ prune|volume (?:rm|remove)"
        rf"|{ANY}down {ANY}(?:-v|--volumes)",
        "dropdb dropuser mkfs mke2fs wipefs blkdiscard": "",
        "mysqladmin": f"{ANY}drop",
        "pg_restore": f"{ANY}(?:-c|--clean)",
        "manage.py django-admin django": r"flush|reset_db|migrate \S+ zero",
        "rails rake": rf"{ANY}db:(?:drop|reset|purge|rollback|schema:load|migrate:reset)\S*",
        "prisma pnpm yarn bun": f"(?:prisma )?migrate reset|{ANY}(?:--force-reset|--accept-data-loss)",
        "alembic": "downgrade",
        "flyway liquibase": "clean|drop-?[aA]ll",
        "php": "artisan (?:migrate:(?:fresh|reset|refresh)|db:wipe)",
        "crontab": f"{ANY}-r",
    },
    (Kind.DISCARD, "discards changes"): {
        "hg": f"revert|purge|strip|rollback|(?:update|up) {ANY}(?:-C|--clean)",
        "svn": "revert|delete|rm",
        "jj": "abandon|restore",
    },
    (Kind.CREDENTIALS, "touches credentials"): {
        "gh glab": f"auth (?:token|login|logout|refresh|status {ANY}(?:-t|--show-token))",
        "gcloud": r"auth (?!list)\S+|secrets",
        "aws": r"configure(?! list)|secretsmanager|sts (?:get-session-token|assume-role)|ecr get-login\S*"
        f"|{ANY}--with-decryption",
        "az": "account get-access-token|keyvault",
        "kubectl oc": rf"(?:get|describe) {ANY}secrets?(?:/\S+)?|config view {ANY}--raw",
        "docker podman npm pnpm yarn cargo": "login|adduser|token",
        "security": r"(?:find|dump|export|add|delete|unlock)\S*",
        "gpg gpg2": rf"{ANY}--(?:export-secret|delete-secret)\S*",
        "vault op pass bw secret-tool keyring ssh-add": "",
    },
    (Kind.SYSTEM, "changes the system"): {
        "apt apt-get aptitude yum dnf zypper apk brew port snap flatpak": _INSTALL,
        "dpkg rpm pacman": rf"{ANY}(?:-[irPUeSR]\w*|--install|--remove|--purge)",
        "npm pnpm yarn bun": f"global|(?=.*(?:{_INSTALL}|\\bi |link)){ANY}(?:-g|--global)",
        "pip": f"{ANY}(?:--user|--break-system-packages)",
        "pipx cargo gem go": "install|uninstall",
        "systemctl launchctl": r"(?!status|show|list|is-|cat|print)[^-\s]\S*",
        "service": r"\S+ (?!status)\S+",
        "crontab": r"(?!.*-l)\S+",
        "sysctl": rf"{ANY}(?:-w|-p|\S+=\S*)",
        "ip": r"\S+ (?:add|del|delete|set|flush|replace)",
        "defaults": "write|delete",
        "mount": r"\S+",
        "docker podman": rf"{ANY}(?:--privileged|--pid[= ]host|(?:-v|--volume)[= ](?:/|\S*docker\.sock):\S*)",
        "useradd userdel usermod adduser deluser groupadd groupdel passwd chpasswd chsh visudo": "",
        "shutdown reboot halt poweroff umount swapon swapoff modprobe insmod rmmod fdisk parted": "",
        "iptables ip6tables nft ufw firewall-cmd setenforce setcap chattr chroot nsenter": "",
        "update-alternatives add-apt-repository ldconfig pkill killall at": "",
        "kill": rf"(?:\S+ )+-1|{ANY}1",
    },
}

_BY_PROGRAM: dict[str, list[tuple[Kind, str, str]]] = defaultdict(list)
for (_kind, _what), _rows in _TABLE.items():
    for _names, _pattern in _rows.items():
        for _name in _names.split():
            _BY_PROGRAM[_name].append((_kind, _what, _pattern))


def flag_subcommands(call: Invocation) -> None:
    if rows := _BY_PROGRAM.get(call.name):
        line = " ".join("_".join(arg[:80].split()) or "_" for arg in call.args[:40])
        for kind, what, pattern in rows:
            if line not in ("--version", "--help") and (not pattern or _compiled(pattern).match(line)):
                call.flag(kind, f"{what} ({call.name})")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # Which options take a value is not known, so each may or may not.
    return re.compile(rf"(?:[-+]\S+ (?:[^-+\s]\S* )?)*(?:{pattern})(?!\S)")
