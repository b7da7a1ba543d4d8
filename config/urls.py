from django.urls import include, path

from config.manual import views as manual
from config.ops.monitoring.views import healthz, metrics_view, readyz
from workspaces.admin import site as operator_site
from workspaces.auth.access import Rule, declared

urlpatterns = [
    path("healthz", healthz),
    path("readyz", readyz),
    path("metrics", metrics_view),
    path("docs/", manual.page, name="manual"),
    path("docs/search/", manual.search, name="manual_search"),
    path("docs/images/<str:name>", manual.image, name="manual_image"),
    path("docs/<path:name>/", manual.page, name="manual"),
    path("", include("workspaces.urls")),
    path("", include("workspaces.sso.urls")),
    path("", include("workspaces.oauth.urls")),
    path("", include("workspaces.scim.urls")),
    path("", include("workspaces.regions.relocation.urls")),
    path("", include("billing.urls")),
    path("", include("memories.urls")),
    path("admin/", declared(operator_site.urls, Rule.OPERATOR)),
]

handler404 = "workspaces.errors.not_found"
handler500 = "config.ops.monitoring.middleware.server_error"
