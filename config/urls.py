from django.urls import include, path

from config.ops.monitoring import views as monitoring_views
from config.ops.monitoring.views import metrics
from workspaces.admin import site as operator_site
from workspaces.auth.access import Rule, declared

urlpatterns = [
    path("healthz", monitoring_views.healthz),
    path("readyz", monitoring_views.readyz),
    path("metrics", metrics),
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
