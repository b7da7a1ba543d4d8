from django.db import models


class Installation(models.Model):
    """The one row by which a node can tell that it belongs to this database."""

    id = models.PositiveSmallIntegerField(primary_key=True, default=1)
    key_fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return "This installation"
