from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from billing import gateway
from billing.actions import syncing
from billing.models import Account
from workspaces.access import Rule, declare
from workspaces.errors import Invalid


@csrf_exempt
@require_POST
def webhook(request: HttpRequest) -> JsonResponse:
    """An event about nobody here is a success, since Stripe switches off a webhook that keeps failing."""
    if not gateway.is_configured():
        return JsonResponse({"detail": "There is no such webhook."}, status=404)
    try:
        customer = gateway.customer_in_event(request.body, request.headers.get("Stripe-Signature", ""))
        if account := Account.objects.exclude(customer_id="").filter(customer_id=customer).first():
            syncing.sync_account(account.pk)
    except Invalid as refusal:
        return JsonResponse({"detail": str(refusal)}, status=400)
    except gateway.Failed:
        return JsonResponse({"detail": "The subscription could not be read. Send this again."}, status=503)
    return JsonResponse({"received": True})


declare(webhook, Rule.SIGNATURE)
