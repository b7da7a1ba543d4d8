from django.urls import path

from memories.api.teamwork import hooks, outcomes, runs, tickets, views

urlpatterns = [
    path("hooks", hooks.Hooks.as_view()),
    path("brief", views.Brief.as_view()),
    path("recall", views.Recall.as_view()),
    path("presence", views.Working.as_view()),
    path("runs", runs.Runs.as_view()),
    path("runs/<uuid:run_id>", runs.OneRun.as_view()),
    path("outcomes", outcomes.Outcomes.as_view()),
    path("holdout", outcomes.RunningHoldout.as_view()),
    path("prices", outcomes.Prices.as_view()),
    path("report", runs.Reports.as_view()),
    path("tickets", tickets.Tickets.as_view()),
    path("tickets/claim", tickets.NextClaim.as_view()),
    path("tickets/<str:ticket_id>", tickets.OneTicket.as_view()),
    path("tickets/<str:ticket_id>/claim", tickets.Claim.as_view()),
    path("tickets/<str:ticket_id>/memories/<str:short_id>", tickets.TicketLink.as_view()),
]
