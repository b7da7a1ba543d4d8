from django.apps import AppConfig


class Monitoring(AppConfig):
    name = "config.monitoring"

    def ready(self) -> None:
        from config.monitoring import background  # noqa: F401
