"""No table escapes moving, export or deletion."""

from django.apps import apps
from django.conf import settings
from django.db import connections, models

from tests.regions.relocation.accounts import EXPORTED, NOT_EXPORTED, OF_NO_WORKSPACE
from workspaces.models import Workspace
from workspaces.regions.relocation import sides
from workspaces.tenancy import scope

ALL = apps.get_models(include_auto_created=True)
REGIONAL = [model for model in ALL if model._meta.app_label in settings.REGIONAL_APPS]
CONTROL = [model for model in ALL if model not in REGIONAL]


def labels(some):
    return sorted(model._meta.label for model in some)


def named_in(reasons):
    return [label for some in reasons.values() for label in some]


def goes_with_a_workspace(model):
    keys = [field for field in model._meta.fields if field.is_relation and field.related_model is not model]
    parents = [key.related_model for key in keys if key.remote_field.on_delete is models.CASCADE]
    return model is Workspace or any(map(goes_with_a_workspace, parents))


def test_every_table_and_column_in_a_region_is_moved_and_erased(db):
    database = connections["region"]
    with database.cursor() as cursor:
        existing = {
            name: {
                f'"{column.name}"' for column in database.introspection.get_table_description(cursor, name)
            }
            for name in set(database.introspection.table_names())
            - {"django_migrations", "gates_gate", "gates_heldwebhook"}
        }

    assert existing == {table.name: set(table.columns) for table in sides.regional()}


def test_every_regional_row_names_its_workspace_and_means_the_same_in_any_region():
    for model in REGIONAL:
        assert issubclass(model, scope.Regional), f"Give {model._meta.label} a `through` that is Regional."
        assert not any(field.db_returning or field.generated for field in model._meta.fields), model
        # A move fills these in after the rows.
        assert all(field.null for field in model._meta.fields if field.related_model is model), model


def test_every_regional_table_is_exported_or_left_out_for_a_reason():
    assert sorted([*EXPORTED, *named_in(NOT_EXPORTED)]) == labels(REGIONAL)


def test_every_control_table_goes_with_its_workspace_or_belongs_to_none(db):
    staying = [model for model in CONTROL if not goes_with_a_workspace(model)]

    assert labels(staying) == sorted(named_in(OF_NO_WORKSPACE))
    assert set(connections["default"].introspection.table_names()) - {"django_migrations"} == {
        model._meta.db_table for model in CONTROL
    }
