from django.urls import include, path

from workspaces.relocation import pages

move = [
    path("", pages.progress, name="move_progress"),
    path("start/", pages.start, name="start_move"),
    path("cancel/", pages.cancel, name="cancel_move"),
]

urlpatterns = [path("w/<name:workspace>/settings/residency/move/", include(move))]
