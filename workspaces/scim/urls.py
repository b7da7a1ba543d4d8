from django.urls import include, path

from workspaces.scim import pages
from workspaces.scim.endpoint import endpoint

settings = [
    path("", pages.provisioning, name="scim"),
    path("token/revoke/", pages.revoke_token, name="scim_revoke_token"),
    path("role/", pages.set_role, name="scim_role"),
    path("retry/", pages.retry, name="scim_retry"),
]

urlpatterns = [
    path("scim/v2", endpoint, name="scim_root"),
    path("scim/v2/", endpoint),
    path("scim/v2/<path:path>", endpoint),
    path("w/<name:workspace>/settings/provisioning/", include(settings)),
]
