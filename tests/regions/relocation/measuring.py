"""The parts of measure.py that run with the server's settings."""

from types import SimpleNamespace

from memories.bench.scale import Blender
from memories.embeddings.local import get_encoder
from tests.benchmarks.relocation import SLUG, TITLES
from workspaces.models import Membership
from workspaces.regions.relocation.actions import start_move
from workspaces.tenancy import scope
from workspaces.tenancy.actors import Actor


def load(size):
    documents = [SimpleNamespace(lesson={"title": one, "body": f"The {one}. " * 6}) for one in TITLES]
    with scope.enter(_owner()) as owner:
        Blender(documents, get_encoder()).fill(SimpleNamespace(writer=owner), size, print)


def start(region):
    start_move(region, actor=_owner())


def _owner():
    return Actor.member(Membership.objects.get(workspace__slug=SLUG))
