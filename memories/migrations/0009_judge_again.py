from django.db import migrations

# The worker then confirms or closes each open conflict, and finds which memories have a later one.
JUDGE_AGAIN = "UPDATE memories_memory SET is_judged = FALSE WHERE status = 'active' AND is_judged"


class Migration(migrations.Migration):
    dependencies = [("memories", "0008_listing")]

    operations = [migrations.RunSQL(JUDGE_AGAIN, migrations.RunSQL.noop)]
