from importlib import import_module

from django.apps import AppConfig


class BillingConfig(AppConfig):
    name = "billing"
    verbose_name = "Plans"

    def ready(self) -> None:
        from billing.actions import limits
        from workspaces import plans

        plans.namers.append(limits.applied_plan)
        plans.followers.append(limits.follow)
        for module in ("admin", "checks"):
            import_module(f"{self.name}.{module}")
