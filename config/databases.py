"""How Teamlore connects to any of its databases."""

from typing import Any

import environ

import workspaces.tenancy.pooling  # noqa: F401  It looks at each new connection.

# A database that does not answer must not hold a thread that another region's request could use.
PATIENCE = {
    "connect_timeout": 5,
    # An open connection whose other end has gone silent is given up after 15 s, however long a query takes.
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 5,
    "tcp_user_timeout": 15_000,
}


def database(url: str) -> dict[str, Any]:
    address = environ.Env.db_url_config(url)
    return {
        **address,
        "OPTIONS": PATIENCE | address.get("OPTIONS", {}),
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
    }
