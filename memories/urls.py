from django.urls import include, path

from memories.mcp.view import endpoint, key_endpoint
from memories.pages.download import download
from memories.pages.residency import residency

urlpatterns = [
    path("mcp", endpoint, name="mcp"),
    path("mcp/key", key_endpoint, name="mcp_key"),
    # People add the slash, and a redirect would lose the POST.
    path("mcp/", endpoint),
    path("mcp/key/", key_endpoint),
    path("client/lore", download, name="client_download"),
    path("api/v1/", include("memories.api.urls")),
    path("w/<name:workspace>/settings/residency/", residency, name="residency"),
    path("w/<name:workspace>/", include("memories.pages.urls")),
]
