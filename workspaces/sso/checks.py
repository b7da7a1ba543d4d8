from typing import Any

from django.conf import settings
from django.core.checks import Error, register


@register()
def check_settings(**kwargs: Any) -> list[Error]:
    errors = []
    for name, client in settings.PUBLIC_PROVIDERS.items():
        if not client["secret"]:
            hint = f"Set TEAMLORE_{name.upper()}_CLIENT_SECRET as well."
            errors.append(Error(f"TEAMLORE_{name.upper()}_CLIENT_ID has no secret.", hint, id="signon.E003"))
    return errors
