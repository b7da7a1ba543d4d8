from django.urls import include, path

from billing import pages
from billing.webhook import webhook

settings = [
    path("", pages.billing, name="billing"),
    path("checkout/", pages.checkout, name="billing_checkout"),
    path("change/", pages.change, name="billing_change"),
    path("portal/", pages.portal, name="billing_portal"),
    path("return/", pages.come_back, name="billing_return"),
]

urlpatterns = [
    path("w/<name:workspace>/settings/billing/", include(settings)),
    path("webhooks/stripe", webhook, name="stripe_webhook"),
]
