from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("workspaces", "0005_cache_entry"),
    ]

    operations = [
        migrations.AlterField(
            model_name="domain",
            name="holds_writes",
            field=models.BooleanField(
                default=False,
                help_text="What is sent with a key waits in Review, and agents do not get it until then.",
                verbose_name="hold what agents write until a curator approves it",
            ),
        ),
        migrations.AlterField(
            model_name="domain",
            name="repo_patterns",
            field=models.TextField(
                blank=True,
                help_text="One a line, such as acme/billing-*. Memories about these repositories go here by default.",
                max_length=4000,
                verbose_name="repositories",
            ),
        ),
    ]
