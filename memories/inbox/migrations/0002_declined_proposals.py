from django.db import migrations

# A proposal's concern used to close in the same way whether a person declined it or its memory was retired.
MARK = """
    UPDATE memories_concern AS concern SET is_dismissed = true
    WHERE reason = 'proposal' AND EXISTS (
        SELECT FROM memories_event AS event
        WHERE event.memory_id = concern.memory_id AND event.action = 'declined'
        AND event.created_at BETWEEN concern.closed_at AND concern.closed_at + interval '5 seconds'
    ) AND EXISTS (SELECT FROM memories_revision WHERE id = concern.proposal_id AND state = 'declined')
"""


class Migration(migrations.Migration):
    dependencies = [("inbox", "0001_initial")]

    operations = [migrations.RunSQL(MARK, migrations.RunSQL.noop)]
