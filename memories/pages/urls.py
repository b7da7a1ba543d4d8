from django.urls import include, path

from memories.pages import (
    audit,
    decisions,
    listing,
    memory,
    moving,
    overview,
    repositories,
    review,
    withdrawals,
    writing,
)

one_memory = [
    path("", memory.memory_page, name="memory"),
    path("correct/", writing.correct, name="correct"),
    path("decide/", decisions.decide, name="decide"),
    path("erase/", memory.erase, name="erase"),
    path("move/", moving.move_one, name="move_one"),
    path("react/", memory.react_to, name="react"),
    path("revisions/<int:number>/restore/", memory.restore, name="restore"),
]

watched = [
    path("", repositories.repository_list, name="repositories"),
    path("webhook/", repositories.enable_webhook, name="enable_webhook"),
    path("merge/", repositories.merge_repositories, name="merge_repositories"),
    path("<uuid:repository_id>/separate/", repositories.separate_repository, name="separate_repository"),
    path("<uuid:repository_id>/unhook/", repositories.disable_webhook, name="disable_webhook"),
    path("<uuid:repository_id>/forget/", repositories.forget_repository, name="forget_repository"),
]

urlpatterns = [
    path("", overview.overview, name="overview"),
    path("memories/", listing.memory_list, name="memories"),
    path("memories/new/", writing.write, name="write"),
    path("memories/move/", moving.move_many, name="move_many"),
    path("memories/preview/", writing.preview, name="preview"),
    path("memories/<slug:short_id>/", include(one_memory)),
    path("review/", review.review_list, name="review"),
    path("review/unused/", review.unused, name="unused"),
    path("review/decide/", decisions.decide_many, name="decide_many"),
    path("review/<slug:short_id>/", review.review_item, name="review_item"),
    path("decisions/<uuid:decision_id>/undo/", decisions.undo, name="undo"),
    path("settings/repositories/", include(watched)),
    path("settings/audit/", audit.audit, name="audit"),
    path("settings/withdrawals/", withdrawals.withdrawals, name="withdrawals"),
    path("", include("memories.pages.insights.urls")),
    path("", include("memories.pages.teamwork.urls")),
    path("", include("memories.pages.transfer.urls")),
]
