"""Connecting an agent, and the keys that it gets."""

import json
import shlex
import time
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from workspaces.actions import keys
from workspaces.auth.access import MemberRequest, done, requires
from workspaces.forms import refusals_on
from workspaces.models import Domain, Key, Login, Role
from workspaces.oauth import addresses
from workspaces.tenancy.actors import Actor

PLACEHOLDER = "YOUR_KEY"
ADD_FOR_USER = ["mcp", "add", "--scope", "user", "--transport", "http"]
RUN_ONCE = "Run this once. It applies to all your projects."
IN_A_CHECKOUT = (
    "Run this in a checkout and commit what it writes: teammates then need only `lore login`. "
    "Add `--user` to do it for all your own work instead."
)
IN_CURSOR = "Add this to `~/.cursor/mcp.json`."
IN_VS_CODE = "Run “MCP: Open User Configuration” from the command palette, and add this."


@dataclass(frozen=True)
class Setup:
    client: str
    step: str
    text: str
    check: str


def installations(download: str) -> list[Setup]:
    """Windows runs no file without an extension, so there a second one starts it."""
    return [
        Setup(
            "macOS and Linux",
            "It is one file, and needs Python 3.9 or later.",
            f"curl -fsS --create-dirs -o ~/.local/bin/lore {shlex.quote(download)}\n"
            "chmod +x ~/.local/bin/lore",
            "If `lore` is then not found, add `~/.local/bin` to your PATH.",
        ),
        Setup(
            "Windows",
            "It needs Python 3.9 or later. Run this in PowerShell.",
            '$bin = "$env:LOCALAPPDATA\\Microsoft\\WindowsApps"\n'
            f'Invoke-WebRequest {download} -OutFile "$bin\\lore"\n'
            """Set-Content "$bin\\lore.cmd" '@py -3 "%~dp0lore" %*'""",
            "That folder is already on your PATH.",
        ),
    ]


def client_setups() -> list[Setup]:
    checks = {
        ("Claude Code", "claude"): "Start `claude` anew, and trust the folder if it asks.",
        ("Cursor", "cursor"): "Switch teamlore on in Cursor's MCP settings, and open a new chat.",
        ("Codex", "codex"): "Start `codex` anew, trust the folder, and approve the hooks under `/hooks`.",
        ("VS Code", "vscode"): "Start teamlore under “MCP: List Servers”, and open a new chat.",
        ("Gemini CLI", "gemini"): "Start `gemini` anew, and trust the folder if it asks.",
    }
    return [
        Setup(title, IN_A_CHECKOUT, f"lore connect {name}", check) for (title, name), check in checks.items()
    ]


def key_setups(url: str, key: str = PLACEHOLDER) -> list[Setup]:
    header = ["--header", f"Authorization: Bearer {key}"]
    server = {"url": url, "headers": {"Authorization": f"Bearer {key}"}}
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url, *header]),
            "Run `claude mcp list`: it should say Connected.",
        ),
        Setup(
            "Cursor",
            IN_CURSOR,
            # Cursor is reported to ignore its headers at an address that offers OAuth.
            _json({"mcpServers": {"teamlore": server | {"url": f"{url}/key"}}}),
            "Cursor's MCP settings should list three tools.",
        ),
        Setup(
            "Codex",
            "Run these, and keep the first line in your shell's profile.",
            f"export LORE_KEY={key}\n"
            + shlex.join(
                ["codex", "mcp", "add", "teamlore", "--url", url, "--bearer-token-env-var", "LORE_KEY"]
            ),
            "Start `codex` and type `/mcp`.",
        ),
        Setup(
            "VS Code",
            IN_VS_CODE,
            _json({"servers": {"teamlore": {"type": "http", **server}}}),
            "Run “MCP: List Servers” and start teamlore.",
        ),
        Setup(
            "Gemini CLI",
            RUN_ONCE,
            shlex.join(["gemini", *ADD_FOR_USER, *header, "teamlore", url]),
            "Run `gemini mcp list` in a trusted folder: it should say Connected.",
        ),
    ]


def sign_in_setups(url: str) -> list[Setup]:
    """With no key: the tool opens a browser, and the person approves it there."""
    return [
        Setup(
            "Claude Code",
            RUN_ONCE,
            shlex.join(["claude", *ADD_FOR_USER, "teamlore", url]),
            "Then run `claude mcp login teamlore`, or choose it under `/mcp` in Claude Code.",
        ),
        Setup(
            "Cursor",
            IN_CURSOR,
            _json({"mcpServers": {"teamlore": {"url": url}}}),
            "Then connect teamlore in Cursor's MCP settings.",
        ),
        Setup(
            "Codex",
            RUN_ONCE,
            shlex.join(["codex", "mcp", "add", "teamlore", "--url", url]),
            "If no browser opens, run `codex mcp login teamlore`.",
        ),
        Setup(
            "VS Code",
            IN_VS_CODE,
            _json({"servers": {"teamlore": {"type": "http", "url": url}}}),
            "Then run “MCP: List Servers” and start teamlore.",
        ),
        Setup(
            "Gemini CLI",
            RUN_ONCE,
            shlex.join(["gemini", *ADD_FOR_USER, "teamlore", url]),
            "Then start `gemini` and type `/mcp auth teamlore`.",
        ),
    ]


def _json(value: Any) -> str:
    return json.dumps(value, indent=2)


class KeyForm(forms.Form):
    name = forms.CharField(max_length=80, widget=forms.TextInput({"placeholder": "Claude Code on my laptop"}))
    can_write = forms.TypedChoiceField(
        label="Access",
        choices=[("write", "Read and write"), ("read", "Read only")],
        coerce=lambda value: value == "write",
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[("", "Never"), (7, "In 7 days"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year")],
        coerce=int,
        empty_value=None,
        required=False,
    )

    def __init__(self, *args: Any, actor: Actor) -> None:
        super().__init__(*args)
        if not actor.is_at_least(Role.MEMBER):
            self.fields["can_write"].initial, self.fields["can_write"].disabled = "read", True
        # Both are read even where the page hides them: ignoring one would make a wider key than was asked.
        self.fields["domains"] = forms.ModelMultipleChoiceField(
            Domain.objects.filter(pk__in=actor.domains),
            label="Limit it to",
            required=False,
            widget=forms.CheckboxSelectMultiple({"class": "choices"}),
            help_text="With none chosen, it reaches every domain that you do.",
            error_messages={"invalid_choice": "A key can only reach domains that you can."},
        )
        self.fields["is_service"] = forms.BooleanField(
            label="Make it a service key, for CI",
            required=False,
            help_text="It belongs to the workspace, takes no seat, and outlasts whoever made it. "
            "It reaches a restricted domain only if limited to it.",
        )
        self.fields["is_admin"] = forms.BooleanField(
            label="Make it a key for administration",
            required=False,
            help_text="It can also manage members, domains and keys over REST. "
            "Give it to scripts, and to no agent.",
        )


@requires(Role.VIEWER)
def connect(request: MemberRequest) -> HttpResponse:
    ways = {"lore": _with_lore, "key": _with_a_key, "sign-in": _by_signing_in}
    way = "key" if request.POST else request.GET.get("by", "")
    way = way if way in ways else "lore"
    context: dict[str, Any] = ways[way](request) | {"way": way, "keys": _live_keys(request.actor)}
    given = request.GET.get("since", "")
    context["since"] = since = int(given) if given.isdecimal() and len(given) < 12 else int(time.time())
    # A key that was in use before the page was opened says nothing of the machine that is being set up.
    if (key := context["key"]) and key.last_used_at and key.created_at.timestamp() < since:
        context |= {"key": None, "earlier_key": key}
    return render(request, "workspaces/connect.html", context)


@requires(Role.VIEWER)
def key_status(request: MemberRequest, key_id: UUID) -> HttpResponse:
    key = get_object_or_404(keys.visible_keys(request.actor), pk=key_id)
    return render(request, "workspaces/_key_status.html", {"key": key})


@requires(Role.VIEWER)
@require_POST
def revoke_key(request: MemberRequest, key_id: UUID) -> HttpResponse:
    key = get_object_or_404(keys.visible_keys(request.actor), pk=key_id)
    keys.revoke_key(key, actor=request.actor)
    return done(request, f"“{key}” is revoked and no longer works.")


def _with_lore(request: MemberRequest) -> dict[str, Any]:
    actor = request.actor
    return {
        "key": _live_keys(actor).filter(user=actor.user, name__startswith=Login.KEY_NAME).first(),
        "installations": installations(settings.SITE_URL + reverse("client_download")),
        "init": f"lore init {settings.SITE_URL} --workspace {actor.workspace.slug}",
        "login": f"lore login {settings.SITE_URL} --workspace {actor.workspace.slug}",
        "setups": client_setups(),
    }


def _with_a_key(request: MemberRequest) -> dict[str, Any]:
    actor = request.actor
    form = KeyForm(request.POST or None, actor=actor)
    key, secret = _live_keys(actor).filter(user=actor.user, grant=None).first(), ""
    if form.is_valid():
        with refusals_on(form):
            key, secret = keys.create_key(actor=actor, **form.cleaned_data)
    ready = key_setups(addresses.resource(), secret or PLACEHOLDER)
    return {"form": form, "key": key, "secret": secret, "setups": ready}


def _by_signing_in(request: MemberRequest) -> dict[str, Any]:
    key = _live_keys(request.actor).filter(user=request.actor.user, grant__isnull=False).first()
    return {"key": key, "setups": sign_in_setups(addresses.resource())}


def _live_keys(actor: Actor) -> QuerySet[Key]:
    return keys.visible_keys(actor).filter(revoked_at=None).select_related("grant")
