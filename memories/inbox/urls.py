from django.urls import path

from memories.inbox import api, views

urlpatterns = [
    path("inbox/", views.inbox, name="inbox"),
    path("inbox/read/", views.mark_all_read, name="mark_all_read"),
    path("inbox/<uuid:notification_id>/", views.mark, name="mark_read"),
    path("memories/<slug:short_id>/comments/", views.comment, name="comment"),
    path("memories/<slug:short_id>/comments/people/", views.people, name="mentionable"),
    path(
        "memories/<slug:short_id>/comments/<uuid:comment_id>/delete/",
        views.remove_comment,
        name="remove_comment",
    ),
]

api_urlpatterns = [
    path("memories/<str:short_id>/comments", api.Comments.as_view()),
    path("memories/<str:short_id>/comments/<uuid:comment_id>", api.OneComment.as_view()),
]
