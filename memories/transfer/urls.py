"""The addresses of the import and export pages and REST routes."""

from django.urls import path

from memories.transfer import api, views

urlpatterns = [
    path("imports/", views.imports, name="imports"),
    path("imports/<uuid:import_id>/", views.one_import, name="import"),
    path("imports/<uuid:import_id>/start/", views.start, name="start_import"),
    path("imports/<uuid:import_id>/decide/", views.decide_proposal, name="decide_proposal"),
    path("imports/<uuid:import_id>/discard/", views.discard, name="discard_import"),
    path("imports/<uuid:import_id>/undo/", views.undo, name="undo_import"),
    path("export/", views.export_page, name="export"),
]

api_urlpatterns = [
    path("imports", api.Imports.as_view()),
    path("imports/sources", api.Sources.as_view()),
    path("imports/<uuid:import_id>", api.OneImport.as_view()),
    path("imports/<uuid:import_id>/start", api.Start.as_view()),
    path("imports/<uuid:import_id>/discard", api.Discard.as_view()),
    path("imports/<uuid:import_id>/undo", api.Undo.as_view()),
    path("export", api.Export.as_view()),
]
