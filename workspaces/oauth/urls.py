from django.urls import path

from workspaces.oauth import views

urlpatterns = [
    # Neither answers without its last part, so a client of /mcp/key finds no OAuth wherever it looks.
    path(".well-known/oauth-protected-resource/mcp", views.resource, name="oauth_resource"),
    path(".well-known/oauth-authorization-server/oauth", views.issuer, name="oauth_issuer"),
    path("oauth/authorize", views.consent, name="oauth_consent"),
    path("oauth/register", views.register, name="oauth_register"),
    path("oauth/token", views.token, name="oauth_token"),
    path("oauth/revoke", views.revoke, name="oauth_revoke"),
]
