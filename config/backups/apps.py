from django.apps import AppConfig


class Backups(AppConfig):
    name = "config.backups"

    def ready(self) -> None:
        from config.upgrades import gate  # noqa: F401
