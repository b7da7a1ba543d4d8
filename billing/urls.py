from django.urls import include, path

from billing import views
from billing.views import webhook

settings = [
    path("", views.billing, name="billing"),
    path("checkout/", views.checkout, name="billing_checkout"),
    path("change/", views.change, name="billing_change"),
    path("portal/", views.portal, name="billing_portal"),
    path("return/", views.come_back, name="billing_return"),
]

urlpatterns = [
    path("w/<name:workspace>/settings/billing/", include(settings)),
    path("webhooks/stripe", webhook, name="stripe_webhook"),
]
