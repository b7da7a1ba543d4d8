"""The addresses of the metrics' pages and REST routes."""

from django.urls import path

from memories.insights import api
from memories.insights.views import rows, sections
from memories.insights.worth import api as worth_api
from memories.insights.worth import views as worth_views

urlpatterns = [
    path("metrics/usage/", sections.usage, name="usage"),
    path("metrics/sharing/", sections.sharing, name="sharing"),
    path("metrics/trust/", sections.trust, name="trust"),
    path("metrics/gaps/", sections.gaps, name="gaps"),
    path("metrics/rows/", rows.figure_rows, name="metric_rows"),
    path("metrics/worth/", worth_views.worth, name="worth"),
    path("metrics/worth/runs/", worth_views.worth_runs, name="worth_runs"),
    path("metrics/worth/prices/", worth_views.prices, name="prices"),
    path("metrics/worth/start/", worth_views.start_holdout, name="start_holdout"),
    path("metrics/worth/stop/", worth_views.stop_holdout, name="stop_holdout"),
    path("settings/privacy/", sections.privacy, name="privacy"),
]

api_urlpatterns = [
    path("metrics", api.Metrics.as_view()),
    path("worth", worth_api.Worth.as_view()),
    path("worth/runs", worth_api.WorthRuns.as_view()),
]
