"""Those of Django's deployment checks that do not apply."""

from config.settings.base import site
from config.settings.proxy import SILENCED_SYSTEM_CHECKS

IS_ON_LOOPBACK = site.scheme == "http" and site.hostname in ("localhost", "127.0.0.1", "::1")
# HSTS, the redirect to https, and the two secure cookies.
ONLY_WITH_TLS = ["security.W004", "security.W008", "security.W012", "security.W016"]

# No request leaves the machine, so there is no TLS to insist on. On any other plain address they stay.
if IS_ON_LOOPBACK:
    SILENCED_SYSTEM_CHECKS += ONLY_WITH_TLS
