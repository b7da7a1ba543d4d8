from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("erasure", "0001_initial")]

    # Only the names in the code change.
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Bar", "BlockedAddress"),
                migrations.AlterModelTable("BlockedAddress", "erasure_bar"),
                migrations.AlterField(
                    "BlockedAddress",
                    "workspace",
                    models.ForeignKey(
                        "workspaces.workspace", models.CASCADE, related_name="blocked_addresses"
                    ),
                ),
            ]
        )
    ]
