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
    """Only the databases count: without the model or the broker, requests are still served."""
    try:
        for alias in catalogue.aliases():
            with connections[alias].cursor() as cursor:
                cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "a database cannot be reached"}, status=503)
    return JsonResponse({"status": "ready", "search": "hybrid" if get_encoder() else "keywords"})
