"""How Teamlore connects to any of its databases."""

from typing import Any

import environ

import workspaces.pooling  # noqa: F401  It looks at each new connection.

# A database that does not answer must not hold a thread that another region's request could use.
CONNECT_SECONDS = 5


def database(url: str) -> dict[str, Any]:
    address = environ.Env.db_url_config(url)
    return {
        **address,
        "OPTIONS": {"connect_timeout": CONNECT_SECONDS, **address.get("OPTIONS", {})},
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }
