"""Sets up what the tour visits. It runs beside a server, with that server's settings."""

import io
import json
from dataclasses import asdict, replace
from pathlib import Path

from django.conf import settings
from django.core import mail
from django.core.management import call_command
from django.test import override_settings

from tests.pages import stops
from tests.pages.content import AWKWARD, furnish
from tests.pages.entrances import entrances
from tests.support.cast import Person, Team
from workspaces.models import Workspace


def sample_team():
    call_command("demo", stdout=io.StringIO())
    team = Team.__new__(Team)
    team.workspace = Workspace.objects.get(is_sample=True)
    team.owner = Person(team, team.workspace.memberships.get(user__name="Sample Owner"))
    return team


def demo():
    team = sample_team()
    return stops.stops_at(stops.addresses_in(team) | stops.other_states_in(team), team.owner, "demo")


def empty():
    team = Team("Empty")
    return stops.stops_at(stops.addresses_in(team, variants={}), team.owner, "empty")


def awkward():
    team = Team(AWKWARD[0].cut(60))
    for words in AWKWARD:
        furnish(team, words)
    return stops.stops_at(stops.addresses_in(team) | stops.other_states_in(team), team.owner, "awkward")


def outside():
    return [replace(stop, name=f"outside-{stop.name}") for stop in entrances()]


SCENES = {"outside": outside, "demo": demo, "empty": empty, "awkward": awkward}


def set_up(names, file):
    """Writes the scenes' stops, the mail that they caused, and the routes that they miss."""
    mail.outbox = []
    with override_settings(
        ALLOWED_HOSTS=[*settings.ALLOWED_HOSTS, "testserver"],
        EMAIL_BACKEND="django.core.mail.backends.locmem.EmailBackend",
    ):
        found = [stop for name, scene in SCENES.items() if name in names for stop in scene()]
        is_whole = set(names) == set(SCENES)
        missed = stops.unvisited(found, Team("Passing by")) if is_whole else []
    letters = [f"To: {one.to[0]}\nSubject: {one.subject}\n\n{one.body}" for one in mail.outbox]
    Path(file).write_text(json.dumps({"stops": list(map(asdict, found)), "mail": letters, "missed": missed}))
