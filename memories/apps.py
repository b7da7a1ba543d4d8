from importlib import import_module

from django.apps import AppConfig


class MemoriesConfig(AppConfig):
    name = "memories"

    def import_models(self) -> None:
        """These features keep their own models, under this app's label and in its migrations."""
        super().import_models()
        for feature in ("search", "review", "repositories", "drift"):
            import_module(f"memories.{feature}.models")
