from django.urls import include, path

from workspaces.scim import views
from workspaces.scim.api import endpoint

settings = [
    path("", views.provisioning, name="scim"),
    path("token/revoke/", views.revoke_token, name="scim_revoke_token"),
    path("role/", views.set_role, name="scim_role"),
    path("retry/", views.retry, name="scim_retry"),
]

urlpatterns = [
    path("scim/v2", endpoint, name="scim_root"),
    path("scim/v2/", endpoint),
    path("scim/v2/<path:path>", endpoint),
    path("w/<name:workspace>/settings/provisioning/", include(settings)),
]
