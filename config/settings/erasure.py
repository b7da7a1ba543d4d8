"""Erasing a person's data."""

from config.settings.base import INSTALLED_APPS, REGIONAL_SWEEPS

INSTALLED_APPS += ["workspaces.erasure"]

# Each is called with an `Erasure` in its workspace's scope, and can be run again.
# Signatures go last, since the others find their work by them.
PERSON_ERASERS = [
    "memories.transfer.forgetting.forget_imports",
    "memories.insights.forgetting.forget_questions",
    "memories.teamwork.forgetting.forget_work",
    "memories.actions.unwriting.erase_writing",
    "memories.actions.forgetting.forget_searches",
    "memories.actions.forgetting.forget_mentions",
    "memories.actions.forgetting.forget_signatures",
]

REGIONAL_SWEEPS["erase people"] = {
    "task": "workspaces.erasure.tasks.go_on",
    "schedule": 60,
    "options": {"expires": 60},
}
