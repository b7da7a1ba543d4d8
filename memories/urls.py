"""The addresses of the memories' own pages and REST routes, of MCP, and of each feature."""

from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import URLPattern, URLResolver, include, path
from drf_spectacular.renderers import OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from memories.api import admin, views
from memories.console import views as console
from memories.curation import urls as curation
from memories.drift import urls as drift
from memories.inbox import urls as inbox
from memories.insights import urls as insights
from memories.mcp.views import endpoint, key_endpoint
from memories.repositories import urls as repositories
from memories.review import urls as review
from memories.search import api as search_api
from memories.teamwork import urls as teamwork
from memories.transfer import urls as transfer
from memories.views import editor, memories, memory, overview, palette, settings, settle
from memories.views.downloads import download
from memories.views.settings import residency
from workspaces.auth.access import public

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiYamlRenderer])
# Swagger UI sets styles inline. Its page shows nothing of any workspace.
docs = csp_update({"style-src": [SELF, UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

api_urlpatterns: list[URLPattern | URLResolver] = [
    path("schema", public(schema), name="schema"),
    path("docs", public(docs), name="api_docs"),
    path("search", search_api.Search.as_view()),
    path("memories", views.Memories.as_view()),
    path("memories/bulk", views.Bulk.as_view()),
    path("memories/<str:short_id>", views.OneMemory.as_view()),
    path("memories/<str:short_id>/reactions", views.Reactions.as_view()),
    path("memories/<str:short_id>/settle", views.Settle.as_view()),
    path("memories/<str:short_id>/revisions", views.Revisions.as_view()),
    path("memories/<str:short_id>/revisions/<int:number>/restore", views.Restore.as_view()),
    path("status", views.WorkspaceStatus.as_view()),
    path("", include(curation.api_urlpatterns)),
    path("", include(admin)),
    path("", include(inbox.api_urlpatterns)),
    path("", include(review.api_urlpatterns)),
    path("", include(drift.api_urlpatterns)),
    path("", include(insights.api_urlpatterns)),
    path("", include(teamwork.api_urlpatterns)),
    path("", include(transfer.api_urlpatterns)),
]

one_memory = [
    path("", memory.memory_page, name="memory"),
    path("correct/", editor.correct, name="correct"),
    path("erase/", memory.erase, name="erase"),
    path("move/", memory.move_one, name="move_one"),
    path("react/", memory.react_to, name="react"),
    path("settle/", settle.answer, name="settle"),
    path("revisions/<int:number>/restore/", memory.restore, name="restore"),
]

page_urlpatterns: list[URLPattern | URLResolver] = [
    path("", overview.overview, name="overview"),
    path("console/", console.console, name="console"),
    path("console/memories/", console.right_memories, name="right_memories"),
    path("palette/", palette.palette, name="palette"),
    path("memories/", memories.memory_list, name="memories"),
    path("memories/new/", editor.write, name="write"),
    path("memories/filters/", memories.filter_options, name="filter_options"),
    path("memories/preview/", editor.preview, name="preview"),
    path("", include(curation.urlpatterns)),
    path("memories/<slug:short_id>/", include(one_memory)),
    path("settings/repositories/", include(repositories.urlpatterns)),
    path("", include(inbox.urlpatterns)),
    path("", include(review.urlpatterns)),
    path("settings/audit/", settings.audit, name="audit"),
    path("settings/withdrawals/", settings.withdrawals, name="withdrawals"),
    path("", include(insights.urlpatterns)),
    path("", include(teamwork.urlpatterns)),
    path("", include(transfer.urlpatterns)),
]

urlpatterns = [
    path("mcp", endpoint, name="mcp"),
    path("mcp/key", key_endpoint, name="mcp_key"),
    # People add the slash, and a redirect would lose the POST.
    path("mcp/", endpoint),
    path("mcp/key/", key_endpoint),
    path("client/lore", download, name="client_download"),
    path("api/v1/", include(api_urlpatterns)),
    path("w/<name:workspace>/settings/residency/", residency, name="residency"),
    path("w/<name:workspace>/", include(page_urlpatterns)),
]
