from typing import Any

from django.http import HttpRequest, HttpResponse

from workspaces.accounts import AccountAdapter
from workspaces.models import User
from workspaces.signon import passes
from workspaces.signon.actions import joining


class SignOnAdapter(AccountAdapter):
    def post_login(self, request: HttpRequest, user: User, **terms: Any) -> HttpResponse:
        """Every sign-in ends here. It carries its own pass, since a second factor may come between."""
        carried = (terms["signal_kwargs"] or {}).get(passes.PASS)
        passes.keep(request, passes.Pass(**carried) if carried else None)
        joining.auto_join(user)
        return super().post_login(request, user, **terms)
