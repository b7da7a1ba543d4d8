from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0013_commits"),
    ]

    operations = [
        migrations.AlterField(
            model_name="concern",
            name="reason",
            field=models.CharField(
                choices=[
                    ("flagged", "Flagged"),
                    ("conflict", "Conflict"),
                    ("path_moved", "Path moved"),
                    ("path_deleted", "Path deleted"),
                    ("path_changed", "File rewritten"),
                    ("name_gone", "Name gone"),
                    ("newer_note", "Newer memory"),
                    ("unmerged", "Unmerged"),
                    ("overdue", "Overdue"),
                    ("repeat", "Duplicate"),
                    ("proposal", "Proposed change"),
                    ("pending", "Awaits approval"),
                    ("replacement", "Proposed replacement"),
                    ("secret", "Stored secret"),
                ],
                max_length=12,
            ),
        ),
    ]
