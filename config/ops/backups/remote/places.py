"""The address of a place for remote backups. The settings import this, so it knows nothing of Django."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

# The operator's word that backups leave the machine by other means.
NONE = "none"
FORMS = "s3:https://KEY:SECRET@HOST/BUCKET/FOLDER or sftp:USER@HOST:/FOLDER"

HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
USER = r"(?:\w[\w.-]*@)?"
# Amazon's secrets have slashes, which nobody escapes. Digits before the first one are a port, though.
S3 = re.compile(
    rf"s3:(?P<scheme>https?://)?+(?:(?P<key>[^:/@\s]+):(?!\d+/|//)(?P<secret>\S+)@)?"
    rf"(?P<rest>{HOST}(?::\d{{1,5}})?/[\w.-]+(?:/[^@?\s]*)?)(?:\?(?P<query>[^@]*))?"
)
SFTP = re.compile(
    rf"(?P<address>sftp:(?://{USER}{HOST}(?::\d{{1,5}})?/|{USER}{HOST}:)[^@?\s]+)(?:\?(?P<query>.*))?"
)
# restic splits ssh's arguments at spaces and commas.
PLAIN = {"region": r"[\w-]+", "identity": r"[/~][\w./+-]+", "known_hosts": r"[/~][\w./+-]+"}
SSH_OPTIONS = {"identity": "IdentityFile", "known_hosts": "UserKnownHostsFile"}


@dataclass(frozen=True)
class Place:
    # As restic takes it. It holds no secret, and so may be shown and stored.
    address: str
    environment: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    ssh_options: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.address

    @property
    def is_sftp(self) -> bool:
        return self.address.startswith("sftp:")


def parse(text: str) -> Place | str:
    """A place, or `NONE`. Raises a `ValueError` that does not repeat the text, which may hold a secret."""
    text = text.strip()
    if text.lower() == NONE:
        return NONE
    if found := S3.fullmatch(text):
        environment = _options(found["query"], {"region": "AWS_DEFAULT_REGION"})
        if found["key"]:
            environment["AWS_ACCESS_KEY_ID"] = unquote(found["key"])
            environment["AWS_SECRET_ACCESS_KEY"] = unquote(found["secret"])
        return Place(f"s3:{found['scheme'] or 'https://'}{found['rest'].rstrip('/')}", environment)
    if found := SFTP.fullmatch(text):
        options = _options(found["query"], SSH_OPTIONS)
        return Place(found["address"], ssh_options=tuple(map("=".join, options.items())))
    raise ValueError


def _options(query: str | None, known: dict[str, str]) -> dict[str, str]:
    given = dict(parse_qsl(query or "", keep_blank_values=True))
    if not all(name in known and re.fullmatch(PLAIN[name], value) for name, value in given.items()):
        raise ValueError
    return {known[name]: value for name, value in given.items()}
