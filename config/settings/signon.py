"""E-mail domains and single sign-on."""

from config.settings.accounts import WORKSPACE_GUARDS
from config.settings.base import INSTALLED_APPS, MIDDLEWARE, env

INSTALLED_APPS += ["workspaces.signon"]
MIDDLEWARE += ["workspaces.signon.middleware.ConfinementMiddleware"]
ACCOUNT_ADAPTER = "workspaces.signon.adapter.SignOnAdapter"

# First whether the session is this member's at all, and then what the workspace asks of it.
WORKSPACE_GUARDS[:0] = ["workspaces.signon.guards.confined", "workspaces.signon.guards.held"]
WORKSPACE_GUARDS.remove("workspaces.guards.second_factor")
WORKSPACE_GUARDS += ["workspaces.signon.guards.required", "workspaces.signon.guards.second_factor"]

DNS_SERVER = env.str("TEAMLORE_DNS_SERVER", "")
PRIVATE_NETWORKS = [network.strip() for network in env.list("TEAMLORE_PRIVATE_NETWORKS", default=[])]
PUBLIC_PROVIDERS = {
    name: {"client_id": client_id, "secret": env.str(f"TEAMLORE_{name.upper()}_CLIENT_SECRET", "")}
    for name in ("github", "google", "microsoft")
    if (client_id := env.str(f"TEAMLORE_{name.upper()}_CLIENT_ID", ""))
}
