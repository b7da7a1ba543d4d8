from ipaddress import ip_address, ip_network
from typing import Any

from django.conf import settings
from django.core.checks import Error, register

from workspaces.sso.actions.domains import named_server


@register()
def check_settings(**kwargs: Any) -> list[Error]:
    errors = []
    try:
        for network in settings.PRIVATE_NETWORKS:
            ip_network(network)
    except ValueError as error:
        hint = "Give addresses or networks with commas between, such as 10.4.0.0/16,10.9.0.7."
        errors.append(Error(f"TEAMLORE_PRIVATE_NETWORKS: {error}.", hint, id="signon.E001"))
    try:
        if settings.DNS_SERVER:
            ip_address(named_server()[0])
    except ValueError:
        hint = "Give an IP address and perhaps a port, such as 10.0.0.2, 10.0.0.2:5353 or [fd00::2]."
        errors.append(Error(f"TEAMLORE_DNS_SERVER is {settings.DNS_SERVER!r}.", hint, id="signon.E002"))
    for name, client in settings.PUBLIC_PROVIDERS.items():
        if not client["secret"]:
            hint = f"Set TEAMLORE_{name.upper()}_CLIENT_SECRET as well."
            errors.append(Error(f"TEAMLORE_{name.upper()}_CLIENT_ID has no secret.", hint, id="signon.E003"))
    return errors
