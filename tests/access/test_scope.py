import pytest
from django.apps import apps
from django.conf import settings
from django.db import connections

from memories.models import Memory
from workspaces.tenancy import scope

REGIONAL = [model for model in apps.get_models() if model._meta.app_label in settings.REGIONAL_APPS]


@pytest.mark.parametrize("model", REGIONAL)
def test_a_regional_query_outside_a_scope_raises(model):
    with pytest.raises(scope.ScopeError):
        model.objects.count()


def test_a_regional_write_outside_the_gate_raises(team):
    team.member.learn("Use pnpm")

    with team.scope(), pytest.raises(scope.ScopeError):
        Memory.objects.update(pinned=True)


def test_a_queryset_takes_the_scope_in_which_it_runs(team, rivals):
    team.member.learn("Use pnpm")
    with team.scope():
        made_in_acme = Memory.objects.all()

    with rivals.scope():
        assert made_in_acme.count() == 0
    with team.scope():
        assert made_in_acme.count() == 1


def test_no_table_is_in_both_planes_and_no_foreign_key_crosses(db):
    control, region = (set(connections[alias].introspection.table_names()) for alias in ("default", "region"))
    targets = {
        field.related_model for model in REGIONAL for field in model._meta.fields if field.related_model
    }

    assert control & region == {"django_migrations"}
    assert region - control == {model._meta.db_table for model in REGIONAL}
    assert targets <= set(REGIONAL)
    assert all(issubclass(model, scope.Regional) for model in REGIONAL)


def test_content_never_enters_the_control_database(team):
    marker = "zanzibar"
    lesson = team.member.learn(f"The {marker} gateway", why=marker, repo=f"acme/{marker}", tags=[marker])
    team.teammate.search(marker)
    team.teammate.react(lesson, "wrong", marker)
    team.curator.submit("correct", lesson, title=marker, body=marker, kind="fact", version=1)
    team.owner.submit("enable_webhook", repo=f"acme/{marker}")

    def dump(alias):
        with connections[alias].cursor() as cursor:
            for table in connections[alias].introspection.table_names():
                cursor.execute(f'SELECT row::text FROM "{table}" AS row')
                yield from (text for (text,) in cursor.fetchall())

    assert not any(marker in row for row in dump("default"))
    assert any(marker in row for row in dump("region"))
