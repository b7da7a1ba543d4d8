from django.urls import include, path

from config import health
from config.monitoring.scraping import metrics
from workspaces.access import Rule, declared
from workspaces.admin import site as operator_site

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", metrics),
    path("", include("workspaces.urls")),
    path("", include("workspaces.signon.urls")),
    path("", include("workspaces.oauth.urls")),
    path("", include("workspaces.scim.urls")),
    path("", include("workspaces.relocation.urls")),
    path("", include("billing.urls")),
    path("", include("memories.urls")),
    path("admin/", declared(operator_site.urls, Rule.OPERATOR)),
]

handler404 = "workspaces.pages.errors.not_found"
handler500 = "config.monitoring.requests.server_error"
