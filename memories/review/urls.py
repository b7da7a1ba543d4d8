from django.urls import path

from memories.review import api, views

urlpatterns = [
    path("memories/<slug:short_id>/decide/", views.decide, name="decide"),
    path("review/", views.review_list, name="review"),
    path("review/unused/", views.unused, name="unused"),
    path("review/decide/", views.decide_many, name="decide_many"),
    path("review/<slug:short_id>/", views.review_item, name="review_item"),
    path("review/<slug:short_id>/candidates/", views.candidates, name="candidates"),
    path("decisions/<uuid:decision_id>/undo/", views.undo, name="undo"),
]

api_urlpatterns = [
    path("memories/<str:short_id>/decisions", api.Decisions.as_view()),
    path("memories/<str:short_id>/assessment", api.Assessments.as_view()),
    path("chores", api.Chores.as_view()),
    path("review", api.Review.as_view()),
]
