from django.urls import path

from memories.pages.transfer import exporting, importing

urlpatterns = [
    path("imports/", importing.imports, name="imports"),
    path("imports/<uuid:import_id>/", importing.one_import, name="import"),
    path("imports/<uuid:import_id>/start/", importing.start, name="start_import"),
    path("imports/<uuid:import_id>/discard/", importing.discard, name="discard_import"),
    path("imports/<uuid:import_id>/undo/", importing.undo, name="undo_import"),
    path("export/", exporting.export, name="export"),
]
