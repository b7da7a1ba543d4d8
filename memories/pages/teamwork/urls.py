from django.urls import include, path

from memories.pages.teamwork import activity, board, tickets

one_ticket = [
    path("", tickets.ticket_page, name="ticket"),
    path("change/", tickets.change, name="change_ticket"),
    path("claim/", tickets.claim, name="claim_ticket"),
    path("comment/", tickets.change, name="comment_on_ticket"),
    path("edit/", tickets.edit_ticket, name="edit_ticket"),
    path("erase/", tickets.erase, name="erase_ticket"),
    path("lesson/", tickets.lesson, name="ticket_lesson"),
    path("move/", board.move, name="move_ticket"),
    path("unlink/<slug:short_id>/", tickets.unlink, name="unlink_memory"),
]

urlpatterns = [
    path("activity/", activity.activity, name="activity"),
    path("activity/runs/", activity.run_list, name="runs"),
    path("activity/runs/<uuid:run_id>/", activity.run_page, name="run"),
    path("activity/runs/<uuid:run_id>/share/", activity.share_run, name="share_run"),
    path("board/", board.board, name="board"),
    path("board/new/", tickets.new_ticket, name="new_ticket"),
    path("board/<slug:ticket_id>/", include(one_ticket)),
    path("connect/calling/", activity.calling, name="calling"),
]
