"""Paths and variables that usually hold credentials."""

import re

# The bridge compiles this too, to keep such paths off its pass-list: stay within JavaScript's syntax.
CREDENTIAL_PATH = (
    r"(?:^|[/\s\"'=@])(?:"
    r"\.(?:ssh|aws|gnupg|azure|kube|password-store)(?![\w.-])(?!/(?:known_hosts|[\w.-]+\.pub)(?![\w.-]))"
    r"|\.config/(?:gcloud|gh|rclone)(?![\w.-])"
    r"|(?:\.(?:envrc|netrc|npmrc|pypirc|pgpass|git-credentials|vault-token|my\.cnf|credentials\.\w+)"
    r"|\.docker/config\.json|\.cargo/credentials(?:\.toml)?|\.spotter/redaction\.key"
    r"|\.env(?:\.(?!example|sample|template|dist|test)[\w*]+){0,2}|(?:prod|production|staging|secrets?)\.env"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|credentials(?:\.tfrc)?\.json|huggingface/token|secrets?\.(?:ya?ml|json|toml)"
    r"|[\w*.-]{0,80}(?:\.(?:p12|pfx|jks|keystore)|(?:key|\*)\.pem)|(?:server|client|master|private|tls)\.key"
    r"|etc/g?shadow|proc/[^/\s]{1,20}/environ)(?![\w./-])"
    r")"
)
_CREDENTIAL_PATH = re.compile(CREDENTIAL_PATH)
_HINT = re.compile(
    r"\.(?<![\w.]\.)[a-z]|id_|credentials|secret|shadow|environ|huggingface|\.(?:env|p12|pfx|jks|key|pem)"
)
_CREDENTIAL_VARIABLE = re.compile(
    r"(?:^|_)(?:TOKEN|SECRET|(?:PG)?PASSWORD|PASSWD|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)$"
)


def is_credential_path(path: str) -> bool:
    return _CREDENTIAL_PATH.search(path) is not None


def may_name_credentials(text: str) -> bool:
    """A quick test that passes any text which holds a credential path, or pieces that would join into one."""
    return _HINT.search(text) is not None


def is_credential_variable(name: str) -> bool:
    return _CREDENTIAL_VARIABLE.search(name) is not None
