"""OAuth for agents."""

from celery.schedules import crontab

from config.settings.base import CELERY_BEAT_SCHEDULE, INSTALLED_APPS, env

INSTALLED_APPS += ["workspaces.oauth"]

# The only hosts from which a client's metadata document is fetched.
OAUTH_CLIENT_HOSTS = env.list(
    "TEAMLORE_OAUTH_CLIENT_HOSTS", default=["claude.ai", "chatgpt.com", "vscode.dev"]
)
# Listed, because some schemes make a browser run a script or start a system program.
OAUTH_APP_SCHEMES = env.list("TEAMLORE_OAUTH_APP_SCHEMES", default=["cursor", "vscode", "vscode-insiders"])

CELERY_BEAT_SCHEDULE["prune grants"] = {
    "task": "workspaces.oauth.tasks.prune",
    "schedule": crontab(minute=29),
}
