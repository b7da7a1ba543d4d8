from django.urls import path

from memories.api.transfer import views

urlpatterns = [
    path("imports", views.Imports.as_view()),
    path("imports/sources", views.Sources.as_view()),
    path("imports/<uuid:import_id>", views.OneImport.as_view()),
    path("imports/<uuid:import_id>/start", views.Start.as_view()),
    path("imports/<uuid:import_id>/discard", views.Discard.as_view()),
    path("imports/<uuid:import_id>/undo", views.Undo.as_view()),
    path("export", views.Export.as_view()),
]
