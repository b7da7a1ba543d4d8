from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import StringConverter


class NameConverter(StringConverter):
    """Like `slug`, in any script."""

    regex = r"[-\w]+"


class WorkspacesConfig(AppConfig):
    name = "workspaces"

    def ready(self) -> None:
        register_converter(NameConverter, "name")
