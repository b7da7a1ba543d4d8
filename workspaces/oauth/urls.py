from django.urls import path

from workspaces.oauth import consent, discovery, endpoints

urlpatterns = [
    # Neither answers without its last part, so a client of /mcp/key finds no OAuth wherever it looks.
    path(".well-known/oauth-protected-resource/mcp", discovery.resource, name="oauth_resource"),
    path(".well-known/oauth-authorization-server/oauth", discovery.issuer, name="oauth_issuer"),
    path("oauth/authorize", consent.consent, name="oauth_consent"),
    path("oauth/register", endpoints.register, name="oauth_register"),
    path("oauth/token", endpoints.token, name="oauth_token"),
    path("oauth/revoke", endpoints.revoke, name="oauth_revoke"),
]
