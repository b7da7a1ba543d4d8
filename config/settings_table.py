"""Every setting of the server, once. The settings file, `doctor` and the manual are made from this.

The supervisor imports it, so it knows nothing of Django.
"""

import re
from dataclasses import KW_ONLY, dataclass

from config import setting_types as types

# Stands for a region's name, in capitals and with `_` for `-`.
REGION = "TEAMLORE_REGION_NAME_"


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    _: KW_ONLY
    # As one would type it.
    default: str = ""
    # What happens without it, where that is not a value.
    if_unset: str = ""
    type: types.Type = types.TEXT
    is_secret: bool = False
    # It says where the settings file is, so it cannot stand in that file.
    is_environment_only: bool = False

    @property
    def is_for_each_region(self) -> bool:
        return self.name.startswith(REGION)

    def matches(self, name: str) -> bool:
        return bool(re.fullmatch(self.name.replace(REGION, "TEAMLORE_REGION_[A-Z][A-Z0-9_]*_"), name))


def _sign_in_with(provider: str) -> list[Setting]:
    prefix = f"TEAMLORE_{provider.upper()}"
    return [
        Setting(
            f"{prefix}_CLIENT_ID",
            f"The client id of your OAuth app at {provider}, which lets people sign in with {provider}.",
            if_unset="Off",
        ),
        Setting(f"{prefix}_CLIENT_SECRET", f"The client secret of that app at {provider}.", is_secret=True),
    ]


TOPICS: dict[str, list[Setting]] = {
    "Folders": [
        Setting(
            "TEAMLORE_HOME",
            "The data folder, which holds the database, the secret key and the settings file.",
            if_unset="~/.local/share/teamlore",
            is_environment_only=True,
        ),
        Setting(
            "TEAMLORE_SETTINGS_FILE",
            "Another place for the settings file, such as one that several nodes share.",
            if_unset="settings.env in the data folder",
            is_environment_only=True,
        ),
        Setting(
            "TEAMLORE_CACHE",
            "The folder for downloaded programs and models.",
            if_unset="~/.cache/teamlore",
        ),
    ],
    "Web server": [
        Setting(
            "TEAMLORE_URL",
            "The address that people and agents use, such as https://lore.example.com.",
            if_unset="The address that it listens on",
            type=types.ORIGIN,
        ),
        Setting(
            "TEAMLORE_ALLOWED_HOSTS",
            "Other host names that it answers to, separated by commas.",
            type=types.LIST,
        ),
        Setting(
            "TEAMLORE_PROXY_COUNT",
            "How many proxies of yours stand in front, so that sign-in limits see each visitor's address.",
            default="0",
            type=types.whole_number(),
        ),
        Setting(
            "TEAMLORE_HSTS_SECONDS",
            "How long browsers insist on https for an https address; 0 sends no HSTS header.",
            default="31536000",
            type=types.whole_number(),
        ),
        Setting(
            "TEAMLORE_RATE_LIMIT",
            "How many requests one key may make in a minute; 0 means no limit.",
            default="1200",
            type=types.whole_number(),
        ),
        Setting(
            "WEB_CONCURRENCY",
            "The number of web processes.",
            if_unset="One for each core, from 2 to 4",
            type=types.whole_number(least=1),
        ),
    ],
    "Database, broker and secret key": [
        Setting(
            "DATABASE_URL",
            "Your own PostgreSQL with pgvector, as postgresql://USER:PASSWORD@HOST/NAME.",
            if_unset="Teamlore runs its own",
            type=types.DATABASE,
        ),
        Setting(
            "CELERY_BROKER_URL",
            "Your own Valkey or Redis, for background tasks and rate limits, as redis://HOST:6379/0.",
            if_unset="Teamlore runs its own",
            type=types.URL,
        ),
        Setting(
            "TEAMLORE_SECRET_KEY",
            "The key that signs links and encrypts stored secrets, which must be the same on every node.",
            if_unset="Made once, and kept in the data folder",
            type=types.EXACT_TEXT,
            is_secret=True,
        ),
        Setting(
            "TEAMLORE_ACCEPT_NEW_KEY",
            "Set it for one start to change the secret key, which breaks authenticator apps, "
            "sign-on secrets, webhooks and open invitations.",
            default="false",
            type=types.SWITCH,
        ),
    ],
    "Mail": [
        Setting(
            "TEAMLORE_EMAIL_URL",
            "The mail server, as smtp+tls://USER:PASSWORD@HOST:587; smtp:// and smtp+ssl:// work too.",
            if_unset="No mail is sent",
            type=types.MAIL_SERVER,
        ),
        Setting("TEAMLORE_EMAIL_FROM", "The sender of its mail.", if_unset="Teamlore <teamlore@HOST>"),
    ],
    "Signing in": [
        Setting(
            "TEAMLORE_OPEN_SIGNUP",
            "Whether anyone may make an account, and with it a workspace.",
            default="false",
            type=types.SWITCH,
        ),
        *_sign_in_with("GitHub"),
        *_sign_in_with("Google"),
        *_sign_in_with("Microsoft"),
        Setting(
            "TEAMLORE_DNS_SERVER",
            "The DNS server that is asked to prove an e-mail domain, such as 10.0.0.2 or 10.0.0.2:5353.",
            if_unset="This machine's",
            type=types.DNS_SERVER,
        ),
        Setting(
            "TEAMLORE_PRIVATE_NETWORKS",
            "Private addresses where an identity provider or a channel may be, such as 10.4.0.0/16,10.9.0.7.",
            type=types.NETWORKS,
        ),
        Setting(
            "TEAMLORE_OAUTH_CLIENT_HOSTS",
            "The hosts from which an agent's OAuth client metadata may be fetched.",
            default="claude.ai,chatgpt.com,vscode.dev",
            type=types.LIST,
        ),
        Setting(
            "TEAMLORE_OAUTH_APP_SCHEMES",
            "The URL schemes of the desktop apps that a browser may return to after an OAuth sign-in.",
            default="cursor,vscode,vscode-insiders",
            type=types.LIST,
        ),
    ],
    "Backups": [
        Setting(
            "TEAMLORE_BACKUP_FOLDER",
            "Where scheduled backups are written, as an absolute path.",
            if_unset="backups/ in the data folder; none with DATABASE_URL",
            type=types.FOLDER,
        ),
        Setting(
            "TEAMLORE_BACKUP_HOURS",
            "The hours between scheduled backups; 0 means never.",
            default="24",
            type=types.HOURS,
        ),
        Setting(
            "TEAMLORE_BACKUP_KEEP",
            "How many scheduled backups of each database are kept.",
            default="7",
            type=types.whole_number(least=1),
        ),
        Setting(
            "TEAMLORE_BACKUP_WARN_HOURS",
            "How old the last backup may be before operators are told; 0 means never.",
            if_unset="Twice the hours between backups, or 48",
            type=types.HOURS,
        ),
        Setting(
            "TEAMLORE_BACKUP_REMOTE",
            "Where encrypted backups also go: s3:https://KEY:SECRET@HOST/BUCKET/FOLDER or "
            "sftp:USER@HOST:/FOLDER. Give none if you copy backups off the machine yourself.",
            if_unset="Backups stay on this machine",
            type=types.REMOTE_PLACE,
            is_secret=True,
        ),
        Setting(
            "TEAMLORE_BACKUP_PASSWORD",
            "The password of the remote backups, which a restore on another machine needs.",
            if_unset="Made from the secret key; `teamlore backup_password` prints it",
            is_secret=True,
        ),
        Setting(
            "TEAMLORE_BACKUP_REMOTE_DAYS",
            "For how many days each day's last remote backup is kept, "
            "besides the latest TEAMLORE_BACKUP_KEEP.",
            default="30",
            type=types.DAYS,
        ),
        Setting(
            "TEAMLORE_BACKUP_CHECK_DAYS",
            "The days between checks, which restore the latest remote backup into a scratch database; "
            "0 means never.",
            default="7",
            type=types.DAYS,
        ),
        Setting(
            "TEAMLORE_DIRECT_DATABASE_URL",
            "The database's own address, for backups, when DATABASE_URL points at a pooler.",
            type=types.DATABASE,
        ),
    ],
    "Regions": [
        Setting(
            "TEAMLORE_REGIONS",
            "The regions' names, such as default,eu,us; the first is the default for new workspaces.",
            default="default",
            type=types.REGION_NAMES,
        ),
        Setting(
            f"{REGION}DATABASE_URL",
            "The region's own PostgreSQL with pgvector.",
            if_unset="Teamlore runs one, unless DATABASE_URL or the region's URL is set",
            type=types.DATABASE,
        ),
        Setting(
            f"{REGION}URL",
            "The address of the nodes that have the region's database, such as https://eu.lore.example.com.",
            type=types.ORIGIN,
        ),
        Setting(f"{REGION}LABEL", "The region's name as people see it.", if_unset="Its name in capitals"),
        Setting(
            f"{REGION}OUTSIDE_ENCODER",
            "Whether the region's text may be sent to an embedding service: allow or forbid.",
            default="allow",
            type=types.one_of("allow", "forbid"),
        ),
        Setting(
            f"{REGION}BACKUP_FOLDER",
            "Where the region's scheduled backups are written, as an absolute path.",
            if_unset="The main backup folder if Teamlore runs its database; otherwise none",
            type=types.FOLDER,
        ),
        Setting(
            f"{REGION}BACKUP_REMOTE",
            "Where the region's encrypted backups also go, written like TEAMLORE_BACKUP_REMOTE.",
            if_unset="They stay on this machine",
            type=types.REMOTE_PLACE,
            is_secret=True,
        ),
        Setting(
            f"{REGION}DIRECT_DATABASE_URL",
            "The region's database's own address, for backups, when it is behind a pooler.",
            type=types.DATABASE,
        ),
    ],
    "Embedding model": [
        Setting(
            "TEAMLORE_ENCODER",
            "The embedding model: a Hugging Face repository, a folder, openai:MODEL or voyage:MODEL.",
            if_unset="The built-in model",
        ),
        Setting(
            "TEAMLORE_ENCODER_URL",
            "The address of an embedding service of your own, such as http://localhost:11434/v1.",
            if_unset="The provider's",
            type=types.URL,
        ),
        Setting("TEAMLORE_ENCODER_KEY", "The API key of the embedding service.", is_secret=True),
        Setting(
            "TEAMLORE_ENCODER_POOLING",
            "How a local model makes one vector of a text's tokens: first, mean or last.",
            if_unset="As the model says, or else mean",
            type=types.one_of("first", "mean", "last"),
        ),
        Setting(
            "TEAMLORE_ENCODER_QUERY_PREFIX",
            "Text to put before each query, for a model that expects it.",
            if_unset="As the model says",
            type=types.EXACT_TEXT,
        ),
        Setting(
            "TEAMLORE_ENCODER_TEXT_PREFIX",
            "Text to put before each memory, for a model that expects it.",
            if_unset="As the model says",
            type=types.EXACT_TEXT,
        ),
    ],
    "Logs and metrics": [
        Setting(
            "TEAMLORE_LOG_FORMAT",
            "How the log is written: text or json.",
            if_unset="text on a terminal, otherwise json",
            type=types.one_of("json", "text"),
        ),
        Setting(
            "TEAMLORE_LOG_LEVEL",
            "How much is logged: debug, info, warning or error.",
            if_unset="warning on a terminal, otherwise info",
            type=types.one_of("debug", "info", "warning", "error"),
        ),
        Setting(
            "TEAMLORE_METRICS_TOKEN",
            "The bearer token that Prometheus must send to read /metrics.",
            if_unset="/metrics is off",
            is_secret=True,
        ),
        Setting(
            "PROMETHEUS_MULTIPROC_DIR",
            "A folder that the nodes of one machine share, so that /metrics counts them all.",
            if_unset="A temporary folder",
        ),
    ],
    "Billing": [
        Setting(
            "TEAMLORE_STRIPE_SECRET_KEY",
            "Your secret or restricted key at Stripe, which turns billing on.",
            if_unset="No billing",
            is_secret=True,
        ),
        Setting(
            "TEAMLORE_STRIPE_WEBHOOK_SECRET",
            "The signing secret of Stripe's webhook, which billing needs.",
            is_secret=True,
        ),
        Setting(
            "TEAMLORE_STRIPE_API_URL",
            "Where Stripe's API is reached, if that is through a proxy.",
            default="https://api.stripe.com",
            type=types.URL,
        ),
        Setting(
            "TEAMLORE_BILLING_GRACE_DAYS",
            "How many days a plan lasts after an invoice goes unpaid.",
            default="14",
            type=types.whole_number(),
        ),
    ],
}
SETTINGS = [setting for settings in TOPICS.values() for setting in settings]


def find(name: str) -> Setting | None:
    """The longest pattern wins, since a region's `_DATABASE_URL` also ends in `_URL`."""
    matching = (setting for setting in SETTINGS if setting.matches(name))
    return max(matching, key=lambda setting: len(setting.name), default=None)
