from django.apps import AppConfig


class Monitoring(AppConfig):
    name = "config.ops.monitoring"

    def ready(self) -> None:
        from config.ops.monitoring import task_signals  # noqa: F401
