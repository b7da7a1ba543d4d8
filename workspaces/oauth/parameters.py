from urllib.parse import urlencode

from django.http import QueryDict


def only(names: str, given: QueryDict) -> str:
    """oauthlib makes every parameter an attribute of its request, so it gets none but those expected."""
    return urlencode([(name, value) for name in names.split() for value in given.getlist(name) if value])
