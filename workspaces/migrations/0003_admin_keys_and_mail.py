from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workspaces", "0002_closed_after_restore"),
    ]

    operations = [
        migrations.AddField(
            model_name="key",
            name="is_admin",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="mails_assignments",
            field=models.BooleanField(default=True, verbose_name="I am asked to review a memory"),
        ),
        migrations.AddField(
            model_name="user",
            name="mails_comments",
            field=models.BooleanField(
                default=False, verbose_name="someone comments on my memory, or after me"
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="mails_flags",
            field=models.BooleanField(default=False, verbose_name="a memory of mine is flagged"),
        ),
        migrations.AddField(
            model_name="user",
            name="mails_mentions",
            field=models.BooleanField(default=True, verbose_name="someone mentions me"),
        ),
        migrations.AddField(
            model_name="user",
            name="mails_proposals",
            field=models.BooleanField(default=False, verbose_name="my proposal is answered"),
        ),
    ]
