from django.urls import path

from memories.repositories import views

urlpatterns = [
    path("", views.repository_list, name="repositories"),
    path("webhook/", views.enable_webhook, name="enable_webhook"),
    path("merge/", views.merge_repositories, name="merge_repositories"),
    path("<uuid:repository_id>/", views.repository_map, name="repository"),
    path("<uuid:repository_id>/separate/", views.separate_repository, name="separate_repository"),
    path("<uuid:repository_id>/unhook/", views.disable_webhook, name="disable_webhook"),
    path("<uuid:repository_id>/forget/", views.forget_repository, name="forget_repository"),
]
