"""Moving a workspace to another region."""

from config.settings.base import INSTALLED_APPS, REGIONAL_APPS

INSTALLED_APPS += ["workspaces.relocation", "workspaces.relocation.gates"]
REGIONAL_APPS.add("gates")
