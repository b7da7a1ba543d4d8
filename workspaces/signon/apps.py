from importlib import import_module

from django.apps import AppConfig


class SignOnConfig(AppConfig):
    name = "workspaces.signon"
    verbose_name = "Sign-on"

    def ready(self) -> None:
        for module in ("admin", "checks", "signals"):
            import_module(f"{self.name}.{module}")
