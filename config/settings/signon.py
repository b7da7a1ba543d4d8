"""E-mail domains and single sign-on."""

from config.settings.base import INSTALLED_APPS

INSTALLED_APPS += ["workspaces.signon"]
