from django.urls import path

from memories.curation import api, views

urlpatterns = [
    path("memories/change/", views.change_many, name="change_many"),
    path("memories/export/", views.export_many, name="export_many"),
    path("memories/changes/", views.recent_changes, name="recent_changes"),
    path("memories/changes/<uuid:change_id>/go-on/", views.go_on, name="go_on_changing"),
    path("memories/changes/<uuid:change_id>/undo/", views.undo_many, name="undo_many"),
    path("memories/views/", views.save_view, name="save_view"),
    path("memories/views/<uuid:view_id>/remove/", views.remove_view, name="remove_view"),
    path("memories/tags/", views.tag_list, name="tags"),
    path("memories/tags/rename/", views.rename_tag, name="rename_tag"),
]

api_urlpatterns = [
    path("decisions", api.BulkDecisions.as_view()),
    path("decisions/<uuid:change_id>", api.OneBulkDecision.as_view()),
    path("decisions/<uuid:change_id>/undo", api.UndoBulkDecision.as_view()),
]
