from django.db import migrations

DEFAULT = "'ibm-granite/granite-embedding-small-english-r2'"
REMOTE = "'^(openai|voyage):'"
# Another local model may not have run as its config says, and an endpoint's one 400 gave a memory up.
ENCODE_AGAIN = [
    f"DELETE FROM memories_vector WHERE model <> {DEFAULT} AND model !~ {REMOTE}",
    f"""
    UPDATE memories_memory SET encoded_with = ''
    WHERE encoded_with NOT IN ('', {DEFAULT})
    AND NOT EXISTS (SELECT FROM memories_vector WHERE memory_id = memories_memory.id AND chunk IS NOT NULL)
    """,
]


class Migration(migrations.Migration):
    dependencies = [("memories", "0003_imported_events")]

    operations = [migrations.RunSQL(statement, migrations.RunSQL.noop) for statement in ENCODE_AGAIN]
