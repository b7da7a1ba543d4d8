from django.urls import include, path

from billing import views

settings = [
    path("", views.billing, name="billing"),
    path("checkout/", views.buy, name="billing_checkout"),
    path("change/", views.change, name="billing_change"),
    path("portal/", views.portal, name="billing_portal"),
    path("return/", views.come_back, name="billing_return"),
]

urlpatterns = [
    path("w/<name:workspace>/settings/billing/", include(settings)),
    path("webhooks/stripe", views.webhook, name="stripe_webhook"),
]
