"""Behind a proxy that ends TLS."""

from config.settings.base import MIDDLEWARE, env, site

PROXY_COUNT = env.int("TEAMLORE_PROXY_COUNT", 0)

MIDDLEWARE.insert(0, "config.proxy.behind_proxies")
MIDDLEWARE.insert(
    MIDDLEWARE.index("csp.middleware.CSPMiddleware"), "django.middleware.clickjacking.XFrameOptionsMiddleware"
)

SECURE_SSL_REDIRECT = site.scheme == "https"
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz)$"]
SECURE_HSTS_SECONDS = env.int("TEAMLORE_HSTS_SECONDS", 365 * 24 * 3600) if SECURE_SSL_REDIRECT else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Entering the browsers' preload list binds a whole domain for years, which only its owner can decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
