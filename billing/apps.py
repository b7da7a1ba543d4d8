from django.apps import AppConfig


class BillingConfig(AppConfig):
    name = "billing"
    verbose_name = "Plans"

    def ready(self) -> None:
        from billing import checks  # noqa: F401
