"""The Usage, Sharing, Trust, Gaps and Privacy pages."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from memories.insights import figures, report
from memories.insights.counts import VERDICTS, YES, Reach
from memories.insights.gaps import Described, is_available, waiting
from memories.insights.models import Measure
from memories.insights.report import BANDS, most_helpful, most_helpful_authors
from memories.insights.retention import set_privacy
from memories.insights.views import charts
from memories.insights.views.charts import Rank, width
from memories.insights.views.page import Board
from memories.views import downloads
from workspaces.actions.workspaces import LONGEST_RETENTION
from workspaces.auth.access import MemberRequest, requires
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm

SHOWN = 8
MOST_HELPFUL = 10
PAGE = 20
MOST_EXPORTED = 2_000
HEADINGS = ("question", "times_asked", "last_asked_on", "other_wordings", "repos", "answered_by")


def _ranking(board: Board, field: str, measure: Measure, flag: int = 0) -> list[Rank]:
    """A click on a repository or a client filters by it."""
    totals = board.report.tallies.by(field, measure, board.period.span, flag)
    ordered = sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))
    figure = board.request.GET.get("figure")
    ranks = [
        Rank(
            label=name or "Not known",
            text=charts.exact(amount),
            width=width(amount, ordered[0][1]),
            url=board.link(figure=figure, **{field: name}) if name else "",
            note=f"{amount / totals.total():.0%}",
        )
        for name, amount in ordered[:SHOWN]
    ]
    if rest := sum(amount for _, amount in ordered[SHOWN:]):
        others = f"{len(ordered) - SHOWN:,} more"
        ranks.append(Rank(others, charts.exact(rest), "0", note=f"{rest / totals.total():.0%}"))
    return ranks


def _verdicts(board: Board) -> list[Rank]:
    tallies, span = board.report.tallies, board.period.span
    return _parts({one: tallies.total(Measure.REACTIONS, span, flag) for one, flag in VERDICTS.items()})


def _authors(board: Board) -> list[Rank]:
    helpful = most_helpful_authors(board.report, SHOWN)
    return [Rank(name, charts.exact(times), width(times, helpful[0][1])) for name, times in helpful]


def _parts(counts: Mapping[Any, int]) -> list[Rank]:
    whole, most = sum(counts.values()), max(counts.values())
    return [
        Rank(
            name.capitalize(),
            charts.exact(count),
            width(count, most),
            note=f"{count / whole:.0%}",
            tone=name,
        )
        for name, count in counts.items()
        if whole
    ]


@requires(Role.VIEWER)
def usage(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("usage", figures.USAGE)
    context = board.figures(figures.USAGE) | {
        "repos": _ranking(board, "repo", Measure.SEARCHES),
        "clients": _ranking(board, "client", Measure.SEARCHES),
    }
    return render(request, "insights/usage.html", context)


@requires(Role.VIEWER)
def sharing(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("sharing", figures.SHARING)
    context = board.figures(figures.SHARING, usual="helped") | {
        "helpful": most_helpful(board.report, MOST_HELPFUL),
        "authors": _authors(board),
        "verdicts": _verdicts(board),
        "clients": _ranking(board, "client", Measure.HELPED, Reach.PERSON),
    }
    return render(request, "insights/sharing.html", context)


@requires(Role.VIEWER)
def trust(request: MemberRequest) -> HttpResponse:
    board = Board(request)
    if board.wants_csv:
        return board.as_csv("trust", figures.TRUST)
    context = board.figures(figures.TRUST, usual="warned_share") | {
        "spread": _spread(board.report.library),
        "standings": _parts(report.standings(board.selection)),
        "repos": _ranking(board, "repo", Measure.HITS, YES),
    }
    return render(request, "insights/trust.html", context)


def _spread(surveyed: report.Library) -> charts.Chart:
    data = [
        charts.Datum(
            label=f"Trust {band / BANDS:.1f} to {(band + 1) / BANDS:.1f}",
            mark=f"{band / BANDS:.1f}",
            value=count if surveyed.memories else None,
        )
        for band, count in enumerate(surveyed.spread)
    ]
    return charts.draw("Memories", data)


@requires(Role.VIEWER)
def gaps(request: MemberRequest) -> HttpResponse:
    board = Board(request, without=("client", "member"))
    found = board.report.gaps
    if board.wants_csv:
        described = found.describe([*found.open, *found.closed][:MOST_EXPORTED])
        return downloads.as_csv(board.file_name("gaps"), HEADINGS, map(_as_row, described))
    shows_closed = request.GET.get("show") == "closed"
    page = Paginator(found.closed if shows_closed else found.open, PAGE).get_page(request.GET.get("page"))
    context = board.figures(figures.GAPS) | {
        "page": page,
        "gaps": found.describe(list(page)),
        "shows_closed": shows_closed,
        "is_stalled": not is_available() and waiting().exists(),
    }
    return render(request, "insights/gaps.html", context)


def _as_row(gap: Described) -> list[object]:
    wordings, repos = "\n".join(gap.other_wordings), " ".join(gap.repos)
    answer = gap.answer.short_id if gap.answer else ""
    return [gap.question, gap.times_asked, gap.last_asked_on, wordings, repos, answer]


class PrivacyForm(EditForm):
    keeps_queries = forms.BooleanField(
        label="Keep the text of searches",
        required=False,
        help_text="Gaps are made from it, and shown without names. Turning this off erases the text that is "
        "kept, the gaps, and what search learned from it. The figures stay.",
    )
    keeps_prompts = forms.BooleanField(
        label="Also keep the prompts and failed commands that hooks send",
        required=False,
        help_text="Only the person whose run it was can read them. Turning this off erases them.",
    )
    measures_members = forms.BooleanField(
        label="Show figures by member",
        required=False,
        help_text="Everyone in the workspace can then filter by a person, and see who was active and whose "
        "memories helped most. Nobody sees what another person asked.",
    )
    retention_days = forms.IntegerField(
        label="Days to keep each search",
        widget=forms.NumberInput({"min": 1, "max": LONGEST_RETENTION, "class": "days"}),
        help_text="After that it is dropped for good, with its text, and lives on only in the figures. "
        "Reactions and the audit trail are a memory's history, and stay, without the query that led to them.",
    )


@requires(Role.ADMIN)
def privacy(request: MemberRequest) -> HttpResponse:
    workspace = request.actor.workspace
    initial = vars(workspace).copy()
    form = PrivacyForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            set_privacy(**form.changes, actor=request.actor)
            messages.success(request, "The privacy settings are saved.")
            return redirect("privacy", workspace.slug)
    return render(request, "insights/privacy.html", {"form": form})
