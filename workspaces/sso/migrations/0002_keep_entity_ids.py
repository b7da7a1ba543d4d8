from typing import Any

from django.db import migrations, models


def keep(apps: Any, editor: Any) -> None:
    apps.get_model("signon.Connection").objects.filter(protocol="saml").update(has_slashed_id=True)


class Migration(migrations.Migration):
    dependencies = [("signon", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="connection",
            name="has_slashed_id",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.RunPython(keep, migrations.RunPython.noop),
    ]
