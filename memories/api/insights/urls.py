from django.urls import path

from memories.api.insights import metrics

urlpatterns = [path("metrics", metrics.Metrics.as_view())]
