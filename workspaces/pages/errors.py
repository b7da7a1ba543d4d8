from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

PROGRAMS_ROUTES = ("/api/", "/mcp", "/scim/")


def wants_json(request: HttpRequest) -> bool:
    """Also for htmx: the pages' script shows an error's `detail` as a message."""
    return request.path.startswith(PROGRAMS_ROUTES) or "HX-Request" in request.headers


def error_page(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    if wants_json(request):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "error.html", {"title": title, "detail": detail}, status=status)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "There is nothing at this address, or it belongs to a workspace that you are not in."
    if request.path.startswith("/api/"):
        detail = "There is no such route. /api/v1/docs lists them; none ends in a slash."
    return error_page(request, 404, "Not found", detail)
