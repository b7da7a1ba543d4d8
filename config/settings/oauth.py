"""OAuth for agents."""

from config.settings.base import INSTALLED_APPS

INSTALLED_APPS += ["workspaces.oauth"]
