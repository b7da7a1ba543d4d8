"""The parts of measure.py that run with the server's settings."""

from types import SimpleNamespace

from memories.bench.synthetic import Blender
from memories.encoding.encoder import get_encoder
from tests.relocation.measure import SLUG, TITLES
from workspaces import scope
from workspaces.actors import Actor
from workspaces.models import Membership
from workspaces.relocation.actions import start_move


def load(size):
    documents = [SimpleNamespace(lesson={"title": one, "body": f"The {one}. " * 6}) for one in TITLES]
    with scope.enter(_owner()) as owner:
        Blender(documents, get_encoder()).fill(SimpleNamespace(writer=owner), size, print)


def start(region):
    start_move(region, actor=_owner())


def _owner():
    return Actor.member(Membership.objects.get(workspace__slug=SLUG))
