from django.apps import AppConfig


class BillingConfig(AppConfig):
    name = "billing"
    verbose_name = "Plans"

    def ready(self) -> None:
        from billing import admin, checks  # noqa: F401
