from django.urls import include, path

from workspaces.regions.relocation import views

move = [
    path("", views.progress, name="move_progress"),
    path("start/", views.start, name="start_move"),
    path("cancel/", views.cancel, name="cancel_move"),
]

urlpatterns = [path("w/<name:workspace>/settings/residency/move/", include(move))]
