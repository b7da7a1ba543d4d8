import hashlib
import json
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def fill(apps: Any, editor: Any) -> None:
    items, origins, memories = (
        apps.get_model(name)._base_manager.using(editor.connection.alias)
        for name in ("transfer.Item", "transfer.Origin", "memories.Memory")
    )
    # The sections of previews, and of imports that are under way.
    for item in items.filter(task=3, is_done=False).iterator():
        words = json.dumps(item.payload["lesson"]["body"].split())
        items.filter(pk=item.pk).update(gist=hashlib.sha256(words.encode()).hexdigest()[:32])
    # A memory could go on naming a file that had dropped it, while another still said it.
    saying = origins.filter(memory=models.OuterRef("pk"), is_gone=False)
    named = saying.filter(path=models.OuterRef("source"))
    memories.filter(models.Exists(saying), ~models.Exists(named)).exclude(source="").update(
        source=models.Subquery(saying.order_by("path").values("path")[:1])
    )


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0002_initial"),
        ("transfer", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="origin",
            name="origin_by_file",
        ),
        migrations.AddField(
            model_name="file",
            name="moved_to",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="file",
            name="notice_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="file",
            name="sketch",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="import",
            name="has_moved_on",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="import",
            name="is_stale",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="import",
            name="left_out",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="import",
            name="left_out_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="import",
            name="plan",
            field=models.CharField(blank=True, max_length=32),
        ),
        migrations.AddField(
            model_name="import",
            name="still_imported",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="gist",
            field=models.CharField(blank=True, db_index=True, max_length=32),
        ),
        migrations.AddField(
            model_name="origin",
            name="sketch",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="item",
            name="place",
            field=models.IntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="item",
            name="task",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (0, "Read"),
                    (1, "Domain"),
                    (2, "Restore"),
                    (3, "Note"),
                    (4, "Link"),
                    (5, "End"),
                    (6, "Remove"),
                    (7, "Ticket"),
                    (8, "Out Of Use"),
                ]
            ),
        ),
        migrations.AlterField(
            model_name="origin",
            name="memory",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="origins",
                to="memories.memory",
            ),
        ),
        migrations.AddIndex(
            model_name="origin",
            index=models.Index(fields=["workspace_id", "path", "shelf"], name="origin_by_path"),
        ),
        migrations.RunPython(fill, migrations.RunPython.noop),
    ]
