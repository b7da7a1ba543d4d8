from django.urls import path

from memories.api.insights import metrics, worth

urlpatterns = [
    path("metrics", metrics.Metrics.as_view()),
    path("worth", worth.Worth.as_view()),
    path("worth/runs", worth.WorthRuns.as_view()),
]
