"""Settings come from the environment; docs/settings.md lists them."""

# isort: skip_file
from config.settings.base import *  # noqa: F403
from config.settings.accounts import *  # noqa: F403
from config.settings.signon import *  # noqa: F403
from config.settings.oauth import *  # noqa: F403
from config.settings.billing import *  # noqa: F403
from config.settings.erasure import *  # noqa: F403
from config.settings.relocation import *  # noqa: F403
from config.settings.backups import *  # noqa: F403
from config.settings.regions import *  # noqa: F403
from config.settings.monitoring import *  # noqa: F403
from config.settings.proxy import *  # noqa: F403
from config.settings.silenced import *  # noqa: F403
