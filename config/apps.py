from django.apps import AppConfig


class Config(AppConfig):
    name = "config"

    def ready(self) -> None:
        from config import celery, checks  # noqa: F401
        from memories.actions import quota
        from memories.search.arranging import arrange
        from workspaces import content

        content.indexers.append(arrange)
        content.counters.append(quota.count)
