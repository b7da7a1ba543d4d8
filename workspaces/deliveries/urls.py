from django.urls import include, path

from workspaces.deliveries import views

one_channel = [
    path("", views.channel_page, name="channel"),
    path("test/", views.test, name="test_channel"),
    path("secret/", views.replace_secret, name="replace_channel_secret"),
    path("remove/", views.remove, name="remove_channel"),
    path("deliveries/<uuid:delivery_id>/", views.send_again, name="send_again"),
]

urlpatterns = [
    path("", views.channel_list, name="channels"),
    path("<uuid:channel_id>/", include(one_channel)),
]
