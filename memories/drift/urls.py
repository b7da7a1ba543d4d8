from django.urls import path

from memories.drift import api

api_urlpatterns = [
    path("sync", api.Sync.as_view()),
    path("sync/questions", api.Questions.as_view()),
    path("check", api.Check.as_view()),
    path("webhooks/<uuid:workspace_id>/<uuid:repository_id>", api.webhook, name="webhook"),
]
