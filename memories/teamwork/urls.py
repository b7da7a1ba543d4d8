"""The addresses of teamwork's pages and REST routes."""

from django.urls import URLPattern, URLResolver, include, path

from memories.teamwork import api, views
from memories.teamwork.hooks import api as hooks_api
from memories.teamwork.outcomes import api as outcomes_api
from memories.teamwork.runs import api as runs_api
from memories.teamwork.tickets import api as tickets_api
from memories.teamwork.tickets import views as tickets_views

one_ticket = [
    path("", tickets_views.ticket_page, name="ticket"),
    path("change/", tickets_views.change, name="change_ticket"),
    path("claim/", tickets_views.claim, name="claim_ticket"),
    path("comment/", tickets_views.change, name="comment_on_ticket"),
    path("edit/", tickets_views.edit_ticket, name="edit_ticket"),
    path("erase/", tickets_views.erase, name="erase_ticket"),
    path("record/", tickets_views.record_memory, name="record_from_ticket"),
    path("move/", tickets_views.move, name="move_ticket"),
    path("unlink/<slug:short_id>/", tickets_views.unlink, name="unlink_memory"),
]

urlpatterns: list[URLPattern | URLResolver] = [
    path("activity/", views.activity, name="activity"),
    path("activity/runs/", views.run_list, name="runs"),
    path("activity/runs/<uuid:run_id>/", views.run_page, name="run"),
    path("activity/runs/<uuid:run_id>/share/", views.share_run, name="share_run"),
    path("board/", tickets_views.board, name="board"),
    path("board/new/", tickets_views.new_ticket, name="new_ticket"),
    path("board/<slug:ticket_id>/", include(one_ticket)),
    path("connect/calling/", views.calling, name="calling"),
]

api_urlpatterns = [
    path("hooks", hooks_api.Hooks.as_view()),
    path("hooks/anchors", hooks_api.Anchors.as_view()),
    path("brief", api.Brief.as_view()),
    path("recall", api.Recall.as_view()),
    path("presence", api.Working.as_view()),
    path("runs", runs_api.Runs.as_view()),
    path("runs/<uuid:run_id>", runs_api.OneRun.as_view()),
    path("outcomes", outcomes_api.Outcomes.as_view()),
    path("holdout", outcomes_api.RunningHoldout.as_view()),
    path("prices", outcomes_api.Prices.as_view()),
    path("report", runs_api.Reports.as_view()),
    path("tickets", tickets_api.Tickets.as_view()),
    path("tickets/claim", tickets_api.NextClaim.as_view()),
    path("tickets/<str:ticket_id>", tickets_api.OneTicket.as_view()),
    path("tickets/<str:ticket_id>/claim", tickets_api.Claim.as_view()),
    path("tickets/<str:ticket_id>/memories/<str:short_id>", tickets_api.TicketLink.as_view()),
]
