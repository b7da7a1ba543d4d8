from django.urls import path

from memories.pages.insights import gaps, privacy, rows, sections

urlpatterns = [
    path("metrics/usage/", sections.usage, name="usage"),
    path("metrics/sharing/", sections.sharing, name="sharing"),
    path("metrics/trust/", sections.trust, name="trust"),
    path("metrics/gaps/", gaps.gaps, name="gaps"),
    path("metrics/rows/", rows.figure_rows, name="metric_rows"),
    path("settings/privacy/", privacy.privacy, name="privacy"),
]
