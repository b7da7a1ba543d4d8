"""The fake's HTTP side: the API that the real SDK calls, and one-button stand-ins for the hosted pages."""

import json
from http import HTTPStatus
from urllib.parse import parse_qsl

from tests.billing.fake import OVER, Rejected, listing

KEY = "sk_test_sample"


def application(stripe):
    def answer(environ, start_response):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"].strip("/").split("/")
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)).decode()
        try:
            if path[0] == "hosted":
                status, headers, text = _hosted(stripe, method, stripe.get(path[1]))
            else:
                params = _nested(body or environ["QUERY_STRING"])
                stripe.requests.append({"call": f"{method} {'/'.join(path)}", "params": params, **environ})
                status, headers, text = (
                    200,
                    {},
                    json.dumps(_call(stripe, environ, [method, *path[1:]], params)),
                )
        except Rejected as rejection:
            error = {"type": "api_error" if rejection.status >= 500 else "invalid_request_error"}
            error["code"] = "resource_missing" if str(rejection).startswith("No such object") else None
            status, headers = rejection.status, {"Stripe-Should-Retry": "false"}
            text = json.dumps({"error": error | {"message": str(rejection)}})
        headers["Request-Id"] = f"req_{len(stripe.requests)}"
        start_response(f"{status} {HTTPStatus(status).phrase}", list(headers.items()))
        return [text.encode()]

    return answer


def _nested(query):
    """`a[b][0]=c`, with a list as a dictionary of its places."""
    params = {}
    for name, value in parse_qsl(query, keep_blank_values=True):
        *parents, last = name.replace("]", "").split("[")
        place = params
        for parent in parents:
            place = place.setdefault(parent, {})
        place[last] = value
    return params


def _call(stripe, environ, route, params):
    if stripe.is_down:
        raise Rejected("Something went wrong on our end.", 500)
    if environ.get("HTTP_AUTHORIZATION") != f"Bearer {KEY}":
        raise Rejected("Invalid API Key provided.", 401)
    if "customer" in params:
        stripe.get(params["customer"])
    match route:
        case ["GET", "prices" | "customers", name]:
            return stripe.get(name)
        case ["POST", "customers"]:
            return stripe.add("customer", "cus", **params)
        case ["GET", "checkout", "sessions"]:
            return listing(stripe.all("checkout.session", **params))
        case ["POST", "checkout", "sessions"]:
            return _with_page(stripe, stripe.add("checkout.session", "cs", status="open", **params))
        case ["POST", "checkout", "sessions", name, "expire"]:
            if stripe.get(name)["status"] != "open":
                raise Rejected("Only an open Checkout Session can be expired.")
            stripe.get(name)["status"] = "expired"
            return stripe.get(name)
        case ["POST", "billing_portal", "sessions"]:
            return _with_page(stripe, stripe.add("billing_portal.session", "bps", **params))
        case ["GET", "invoices"]:
            return listing(stripe.all("invoice", customer=params["customer"])[: int(params["limit"])])
        case ["POST", "invoices", "create_preview"]:
            details = params["subscription_details"]
            subscription = stripe.get(params["subscription"])
            _, total = stripe.prorate(subscription, details["items"]["0"], int(details["proration_date"]))
            return {"object": "invoice", "total": total, "amount_due": max(total, 0)}
        case ["GET", "subscriptions"]:
            found = stripe.all("subscription", customer=params["customer"])
            return listing(
                one for one in found if params.get("status") == "all" or one["status"] != "canceled"
            )
        case ["POST" | "DELETE" as method, "subscriptions", name]:
            return _alter(stripe, method, stripe.get(name), params)
    raise Rejected("Unrecognized request URL.", 404)


def _alter(stripe, method, subscription, params):
    if subscription["status"] in OVER:
        raise Rejected("A canceled subscription cannot be changed.")
    if method == "DELETE":
        stripe.cancel(subscription)
    elif "items" in params:
        waits = params.get("payment_behavior") == "pending_if_incomplete"
        if waits and subscription.get("default_payment_method") in ("sepa_debit", "us_bank_account"):
            raise Rejected("Pending updates are not supported for this payment method.")
        if waits and subscription.get("collection_method") == "send_invoice":
            raise Rejected("Pending updates need collection_method to be charge_automatically.")
        stripe.change(subscription, params["items"]["0"], int(params["proration_date"]), waits)
    else:
        metadata = subscription["metadata"] | params.get("metadata", {})
        stripe.update(
            subscription,
            cancel_at_period_end=params["cancel_at_period_end"] == "true",
            metadata={key: value for key, value in metadata.items() if value},
        )
    return subscription


def _with_page(stripe, session):
    session["url"] = f"{stripe.url}/hosted/{session['id']}"
    return session


def _hosted(stripe, method, thing):
    kind, html = thing["object"], {"Content-Type": "text/html"}
    if method == "GET":
        label = "Return" if kind == "billing_portal.session" else "Pay"
        return 200, html, f"<h1>Sample {kind}</h1><form method=post><button>{label}</button></form>"
    if kind == "invoice":
        stripe.pay(thing)
        return 200, html, "<h1>Paid</h1>"
    if kind == "checkout.session":
        stripe.complete(thing)
    return 303, {"Location": thing.get("success_url") or thing["return_url"]}, ""
