"""Someone who has left a mark on everything, and a search of every table for it."""

from allauth.mfa.models import Authenticator
from django.contrib.admin.models import CHANGE, LogEntry
from django.db import connections
from django.utils import timezone

from memories.insights import tasks as insights
from memories.review.models import Decision
from tests.scim.provider import Provider, prove
from tests.support.cast import Person, later
from tests.teamwork.agents import ABOUT_POOL, POOL, POOL_BODY, REPO, Agent
from tests.transfer import files
from workspaces.actions.groups import create_group
from workspaces.actions.invitations import invite
from workspaces.actions.keys import create_key
from workspaces.actions.members import add_member
from workspaces.actions.people import ensure_person, mark_verified
from workspaces.erasure import tasks
from workspaces.models import Role
from workspaces.sso.models import Connection
from workspaces.tenancy.actors import Actor

MARKER = "quixotl"
NAME, EMAIL = "Quixotl Sample", "quixotl@acme.example"
# In all that they write, and in nothing that says who they are.
WRITING = "vellichor"
PASSWORD = "a sample password"


def where(*needles, aliases=("default", "region")):
    """The columns, of every table that exists, in which any of these stands."""
    found = set()
    for alias in aliases:
        with connections[alias].cursor() as cursor:
            for table in connections[alias].introspection.table_names(cursor):
                cursor.execute(f'SELECT cell.* FROM "{table}" AS t, jsonb_each_text(to_jsonb(t)) AS cell')
                for column, value in cursor.fetchall():
                    if any(form in (value or "").lower() for one in needles for form in _forms(one)):
                        found.add(f"{table}.{column}")
    return found


def _forms(needle):
    """As text, and as a binary column shows it."""
    return str(needle).lower(), str(needle).encode().hex()


def join(team, role=Role.ADMIN):
    user = ensure_person(EMAIL, name=NAME)
    mark_verified(user)
    person = Person(team, add_member(user, role, actor=Actor.system(team.workspace)))
    person.key, person.secret = create_key(f"{MARKER}'s laptop", actor=person.actor)
    return person


def finish():
    """The worker's two passes."""
    tasks.go_on()
    with later(days=1):
        tasks.go_on()


def live_a_full_life(team):
    person = join(team)
    _write(person, team)
    _work(person, team)
    _administer(person, team)
    with later(days=0.1):
        insights.roll_up()
    return person


def _write(person, team):
    other = team.member
    person.own = person.learn(f"Cache keys carry the {WRITING} prefix", branch=f"{MARKER}/cache")
    person.rewritten = other.learn("Deploy on Tuesdays", topic="ops/deploys")
    person.learn(f"Deploy at {WRITING} time", topic="ops/deploys")
    person.taken_over = person.learn(f"Lint with {WRITING}", topic="web/lint")
    other.learn("Lint with ruff", topic="web/lint")
    person.helped_by = other.learn(POOL, POOL_BODY, repo=REPO)
    person.verified = other.learn("Invoices round half to even", topic="shop/rounding")
    person.decide(person.verified, "verify")
    person.tool("lore_learn", title=f"Round {WRITING}", body="Up", topic="shop/rounding")
    person.decide(person.rewritten, "pin")
    flagged = other.learn("Use pnpm")
    person.react(flagged, "wrong", f"It is {WRITING} now")
    team.curator.decide(flagged, "assign", assignee=EMAIL)
    team.curator.ok("POST", "decisions", {"ids": [flagged], "decision": "assign", "assignee": EMAIL})
    team.curator.submit("save_view", name="Theirs", filters=f"author={EMAIL}")
    other.ok("POST", f"memories/{flagged}/comments", {"text": f"Is it, @{NAME}? Or @{MARKER}, or @{EMAIL}."})
    person.ok("POST", f"memories/{flagged}/comments", {"text": WRITING})
    person.submit("save_view", name=f"{MARKER}'s own")
    files.send(person, {f"{MARKER}.md": f"# Notes\n\nThe {WRITING} queue is drained nightly."}, repo="")
    team.work()
    person.search(f"{ABOUT_POOL} {MARKER}")
    person.react(person.helped_by, "helped")
    person.search(f"what is a {MARKER} marzipan giraffe")


def _work(person, team):
    team.workspace.keeps_prompts = True
    team.workspace.save()
    agent = Agent(person, branch=f"{MARKER}/work")
    agent.start()
    agent.prompt(f"{ABOUT_POOL}, says {MARKER}")
    agent.edit("src/cart.py")
    person.ok("POST", "tickets", {"title": f"Mend the {WRITING}"})
    for title in ("Claimed", "Finished"):
        team.member.ok("POST", "tickets", {"title": title, "repo": REPO})
    agent.tool("lore_ticket", action="claim", id="T-2", agent=f"{MARKER}-bot", comment=WRITING)
    team.member.ok("PATCH", "tickets/T-3", {"assignee": EMAIL})
    person.ok("PATCH", "tickets/T-3", {"state": "done"})


def _administer(person, team):
    user = person.user
    person.visit("overview")
    files.export(person)
    invite({"guest@example.com": Role.MEMBER}, actor=person.actor)
    team.owner.submit(
        "edit_group",
        create_group("Leads", actor=person.actor).pk,
        name="Leads",
        members=[person.membership.pk],
    )
    for writer in (user, person.key):
        team.owner.submit(
            "withdrawals", writer=writer.pk, since=timezone.localdate().replace(year=2999, day=1)
        )
    with team.scope():
        assert Decision.objects.filter(kind="withdraw").count() == 2
    team.workspace.moves.create(number=1, source="old", target="default", stage="done", starter_name=NAME)
    prove(team, "acme.example")
    provider = Provider(team)
    provider.add_group("Staff", provider.add_user(f"{MARKER}1", displayName=NAME, emails=[{"value": EMAIL}]))
    Connection.objects.create(
        workspace=team.workspace, protocol="oidc", config={"issuer": "x"}, test_claims={"email": EMAIL}
    )


def secure_account(user, operator):
    user.socialaccount_set.create(provider="github", uid=MARKER, extra_data={"name": NAME})
    Authenticator.objects.create(user=user, type="webauthn", data={"name": f"{MARKER}'s phone"})
    LogEntry.objects.log_actions(operator.pk, [user], CHANGE)
