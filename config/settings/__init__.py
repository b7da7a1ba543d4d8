"""Settings come from the environment; docs/settings.md lists them."""

from config.settings.accounts import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.tasks import *  # noqa: F403
