import pytest

from dsh_spotter.evidence.credentials import is_credential_path, may_name_credentials


@pytest.mark.parametrize(
    "path",
    [
        ".env",
        "/a/.env.local",
        "/h/.ssh",
        "/h/.aws/config",
        "id_rsa",
        "/a/privkey.pem",
        "a.p12",
        "/etc/shadow",
    ],
)
def test_credential_paths_are_known_to_both_tests(path):
    assert is_credential_path(path)
    assert may_name_credentials(path)


@pytest.mark.parametrize(
    "path",
    [".env.example", "/a/.env/bin/python", "process.env", "/h/.ssh/known_hosts", "id_rsa.pub", "ca.pem"],
)
def test_look_alikes_are_not_credentials(path):
    assert not is_credential_path(path)
