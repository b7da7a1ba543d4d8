"""Settings, Channels."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from workspaces.auth.access import MemberRequest, done, requires
from workspaces.deliveries import actions
from workspaces.deliveries.models import Channel, Delivery, Event
from workspaces.forms import refusals_on
from workspaces.models import Role
from workspaces.seen import EditForm

PAGE = 25
CHOOSABLE = [(event.value, event.label) for event in Event if event != Event.TEST]


def events_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label="Send it",
        choices=CHOOSABLE,
        required=False,
        initial=[value for value, _ in CHOOSABLE],
        widget=forms.CheckboxSelectMultiple({"class": "choices"}),
    )


class NewChannelForm(forms.Form):
    kind = forms.ChoiceField(
        choices=[
            (Channel.Kind.CHAT, "Chat: Slack, Teams, Discord…"),
            (Channel.Kind.WEBHOOK, "Signed webhook"),
        ]
    )
    name = forms.CharField(
        max_length=60, required=False, widget=forms.TextInput({"placeholder": "#engineering"})
    )
    url = forms.CharField(
        label="Address",
        max_length=2_000,
        help_text="For a chat, the incoming webhook's address as the service gave it, or an Apprise URL.",
        widget=forms.TextInput({"placeholder": "https://hooks.slack.com/services/…", "autocomplete": "off"}),
    )
    events = events_field()


class ChannelForm(EditForm):
    name = forms.CharField(max_length=60)
    events = events_field()


@requires(Role.ADMIN)
def channel_list(request: MemberRequest) -> HttpResponse:
    form = NewChannelForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            channel, secret = actions.add_channel(**form.cleaned_data, actor=request.actor)
            if secret:
                return _show_secret(request, channel, secret)
            messages.success(request, "The channel is added. Send a test to see that it works.")
            return redirect(channel)
    latest = Prefetch("deliveries", Delivery.objects.all()[:1], to_attr="latest")
    channels = request.actor.workspace.channels.prefetch_related(latest)
    return render(request, "deliveries/channels.html", {"form": form, "channels": channels})


@requires(Role.ADMIN)
def channel_page(request: MemberRequest, channel_id: UUID) -> HttpResponse:
    channel = _find(request, channel_id)
    form = ChannelForm(request.POST or None, initial=vars(channel))
    if form.is_valid():
        actions.change_channel(channel, actor=request.actor, **form.changes)
        messages.success(request, "The channel is saved.")
        return redirect(channel)
    return _render(request, channel, form)


@requires(Role.ADMIN)
@require_POST
def replace_secret(request: MemberRequest, channel_id: UUID) -> HttpResponse:
    channel = _find(request, channel_id)
    return _show_secret(request, channel, actions.replace_secret(channel, actor=request.actor))


@requires(Role.ADMIN)
@require_POST
def test(request: MemberRequest, channel_id: UUID) -> HttpResponse:
    return _report(request, actions.send_test(_find(request, channel_id), actor=request.actor))


@requires(Role.ADMIN)
@require_POST
def send_again(request: MemberRequest, channel_id: UUID, delivery_id: UUID) -> HttpResponse:
    delivery = get_object_or_404(_find(request, channel_id).deliveries, pk=delivery_id)
    actions.send_again(delivery, actor=request.actor)
    return _report(request, delivery)


@requires(Role.ADMIN)
@require_POST
def remove(request: MemberRequest, channel_id: UUID) -> HttpResponse:
    channel = _find(request, channel_id)
    actions.remove_channel(channel, actor=request.actor)
    return done(request, f"{channel} is removed, and gets nothing more.", "channels")


def _find(request: MemberRequest, channel_id: UUID) -> Channel:
    return get_object_or_404(request.actor.workspace.channels, pk=channel_id)


def _report(request: MemberRequest, delivery: Delivery) -> HttpResponse:
    if delivery.failure:
        messages.error(request, f"It did not arrive. {delivery.failure}")
    else:
        messages.success(request, "It arrived." if delivery.delivered_at else "It is on its way.")
    return redirect(delivery.channel)


def _show_secret(request: MemberRequest, channel: Channel, secret: str) -> HttpResponse:
    """In the answer itself, so that it is in no cookie and no address."""
    response = _render(request, channel, ChannelForm(initial=vars(channel)), secret)
    response["HX-Push-Url"] = channel.get_absolute_url()
    return response


def _render(request: MemberRequest, channel: Channel, form: ChannelForm, secret: str = "") -> HttpResponse:
    page = Paginator(channel.deliveries.all(), PAGE).get_page(request.GET.get("page"))
    context = {"channel": channel, "form": form, "page": page, "secret": secret}
    return render(request, "deliveries/channel.html", context)
