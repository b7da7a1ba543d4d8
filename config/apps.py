from django.apps import AppConfig


class Config(AppConfig):
    name = "config"

    def ready(self) -> None:
        from config import celery, checks  # noqa: F401
        from memories.actions import quota
        from memories.actions.erasure import erase_workspace
        from workspaces import content

        content.erasers.append(erase_workspace)
        content.counters.append(quota.count)
