from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("oauth", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="client",
            name="fetch_failure",
            field=models.TextField(blank=True, db_default=""),
        ),
    ]
