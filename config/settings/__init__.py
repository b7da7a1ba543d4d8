"""Django's settings, made from those that config/settings_table.py lists."""

from config.settings.accounts import *  # noqa: F403
from config.settings.backups import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.tasks import *  # noqa: F403
