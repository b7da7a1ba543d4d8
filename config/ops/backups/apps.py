from django.apps import AppConfig


class Backups(AppConfig):
    name = "config.ops.backups"

    def ready(self) -> None:
        from config.ops.upgrades import version_gate  # noqa: F401
