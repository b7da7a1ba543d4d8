from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from drf_spectacular.renderers import OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from memories.api import repositories, views, webhooks
from workspaces.access import public

schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiYamlRenderer])
# Swagger UI sets styles inline. Its page shows nothing of any workspace.
docs = csp_update({"style-src": [SELF, UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="schema")
)

urlpatterns = [
    path("schema", public(schema), name="schema"),
    path("docs", public(docs), name="api_docs"),
    path("search", views.Search.as_view()),
    path("memories", views.Memories.as_view()),
    path("memories/bulk", views.Bulk.as_view()),
    path("memories/<str:short_id>", views.OneMemory.as_view()),
    path("memories/<str:short_id>/reactions", views.Reactions.as_view()),
    path("memories/<str:short_id>/decisions", views.Decisions.as_view()),
    path("review", views.Review.as_view()),
    path("status", views.WorkspaceStatus.as_view()),
    path("sync", repositories.Sync.as_view()),
    path("webhooks/<uuid:workspace_id>/<uuid:repository_id>", webhooks.webhook, name="webhook"),
    path("", include("memories.api.insights.urls")),
    path("", include("memories.api.teamwork.urls")),
    path("", include("memories.api.transfer.urls")),
]
