"""Every route of the project, with the rule that it declares for each method."""

import re
import uuid
from dataclasses import dataclass

from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
MADE_UP = [str(uuid.UUID(int=1)), "1", "workspaces"]


@dataclass(frozen=True)
class Route:
    regex: str
    view: object

    @property
    def rules(self):
        """A REST view has a rule for each of its methods, and any other view has one."""
        view_class = getattr(self.view, "cls", None)
        if not hasattr(view_class, "rules"):
            return dict.fromkeys(("GET", "POST"), getattr(self.view, "rule", None))
        served = [method for method in METHODS if hasattr(view_class, method.lower())]
        return {method: view_class.rules.get(method) for method in served}

    def address(self, samples):
        """With each part filled from `samples`, or else made up."""
        template, names = normalize(self.regex)[0]
        return "/" + template % {name: samples.get(name) or self._made_up(name) for name in names}

    @property
    def parts(self):
        return set(normalize(self.regex)[0][1])

    def _made_up(self, name):
        part = re.search(rf"\(\?P<{name}>([^()]*)\)", self.regex)
        return next((value for value in MADE_UP if part and re.fullmatch(part[1], value)), "x")


def all_routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if isinstance(pattern, URLResolver):
            yield from all_routes(pattern.url_patterns, regex)
        else:
            yield Route(regex, pattern.callback)
