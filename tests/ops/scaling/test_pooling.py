from django.db import connection, connections

from workspaces.tenancy import pooling


def test_a_block_is_had_by_one_at_a_time_in_each_database(db):
    with pooling.alone(connection, "job") as first:
        with pooling.alone(connection, "job", wait=False) as second:
            assert (first, second) == (True, False)
        with pooling.alone(connections["region"], "job", wait=False) as elsewhere:
            assert elsewhere
    with pooling.alone(connection, "job", wait=False) as afterwards:
        assert afterwards


def test_a_direct_connection_keeps_its_cursors(db):
    assert not pooling.is_pooled(connection)
    assert not connection.settings_dict.get("DISABLE_SERVER_SIDE_CURSORS")
