from django.urls import path

from memories.pages.insights import gaps, privacy, rows, sections
from memories.pages.insights.worth import settings, views

urlpatterns = [
    path("metrics/usage/", sections.usage, name="usage"),
    path("metrics/sharing/", sections.sharing, name="sharing"),
    path("metrics/trust/", sections.trust, name="trust"),
    path("metrics/gaps/", gaps.gaps, name="gaps"),
    path("metrics/rows/", rows.figure_rows, name="metric_rows"),
    path("metrics/worth/", views.worth, name="worth"),
    path("metrics/worth/runs/", views.worth_runs, name="worth_runs"),
    path("metrics/worth/prices/", settings.prices, name="prices"),
    path("metrics/worth/start/", settings.start_holdout, name="start_holdout"),
    path("metrics/worth/stop/", settings.stop_holdout, name="stop_holdout"),
    path("settings/privacy/", privacy.privacy, name="privacy"),
]
