from django.apps import AppConfig


class SignOnConfig(AppConfig):
    name = "workspaces.sso"
    # Its tables and migrations go by this.
    label = "signon"
    verbose_name = "Sign-on"

    def ready(self) -> None:
        from workspaces.sso import adapter, admin, checks  # noqa: F401
