import django.db.models.deletion
from django.db import migrations, models

MOVE = """
    INSERT INTO socialaccount_socialaccount (user_id, provider, uid, date_joined, last_login, extra_data)
    SELECT user_id, provider, subject, created_at, created_at, '{}' FROM signon_identity;
    DELETE FROM signon_attempt WHERE connection_id IS NULL;
    -- PostgreSQL alters no table that has checks pending.
    SET CONSTRAINTS ALL IMMEDIATE;
"""
MOVE_BACK = """
    INSERT INTO signon_identity (id, user_id, provider, subject, created_at)
    SELECT gen_random_uuid(), user_id, provider, uid, date_joined FROM socialaccount_socialaccount;
    DELETE FROM socialaccount_socialaccount;
    SET CONSTRAINTS ALL IMMEDIATE;
"""


class Migration(migrations.Migration):
    dependencies = [
        ("signon", "0002_keep_entity_ids"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]

    operations = [
        migrations.RunSQL([MOVE], [MOVE_BACK]),
        migrations.DeleteModel("Identity"),
        migrations.RemoveField("attempt", "public_provider"),
        migrations.AlterField(
            "attempt",
            "connection",
            models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="signon.connection"
            ),
        ),
    ]
