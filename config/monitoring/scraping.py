"""The page that Prometheus reads."""

from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from prometheus_client.core import Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector

from config.monitoring import measures, state
from workspaces.access import Rule, declare
from workspaces.errors import Unauthenticated


class Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from state.families()
        yield from measures.families()


@csrf_exempt
@require_safe
@never_cache
def _metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return JsonResponse({"detail": "Metrics are off until TEAMLORE_METRICS_TOKEN is set."}, status=404)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if not (constant_time_compare(token.strip(), settings.METRICS_TOKEN) and scheme.lower() == "bearer"):
        detail = "Send the metrics token as 'Authorization: Bearer TOKEN'."
        return JsonResponse({"detail": detail}, status=401, headers=Unauthenticated.headers)
    return HttpResponse(generate_latest(Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)


metrics = declare(_metrics, Rule.SIGNATURE)
