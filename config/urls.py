from django.urls import include, path

from config import health

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("", include("workspaces.urls")),
    path("", include("memories.urls")),
]

handler404 = "workspaces.pages.errors.not_found"
