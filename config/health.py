from django.db import DatabaseError, connections
from django.http import HttpRequest, JsonResponse

from memories.encoding.encoder import get_encoder
from workspaces.access import public
from workspaces.regions import catalogue


@public
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "up"})


@public
def readyz(request: HttpRequest) -> JsonResponse:
    """Only the databases count: without the model or the broker, requests are still served.

    A node stays ready while one of its regions is up, or a load balancer would take the others down too.
    """
    is_up = {alias: answers(alias) for alias in catalogue.aliases()}
    regions = {region.name: "up" if is_up[region.database] else "down" for region in catalogue.here()}
    if not is_up["default"] or set(regions.values()) == {"down"}:
        return JsonResponse({"status": "a database cannot be reached", "regions": regions}, status=503)
    search = "hybrid" if get_encoder() else "keywords"
    return JsonResponse({"status": "ready", "search": search, "regions": regions})


def answers(alias: str) -> bool:
    try:
        with connections[alias].cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True
