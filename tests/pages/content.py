"""Something of every kind that a page lists, in words that are hard to lay out."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from memories.models import Hit, Memory
from memories.review import concerns
from memories.review.models import Reason
from tests.insights.working import digest
from tests.oauth.agent import Agent as OAuthClient
from tests.support.cast import later
from tests.teamwork.agents import Agent
from tests.transfer import files
from workspaces.actions import domains, groups, invitations
from workspaces.models import Role
from workspaces.sso.actions.domains import claim_domain
from workspaces.tenancy import scope

WIDE = f"""
```python
retry({", ".join(f"argument_{n}=settings.VALUE_{n}" for n in range(12))})
```

|{" A wide heading |" * 12}
|{"---|" * 12}
|{" some_identifier |" * 12}

- <https://example.com/{"long/" * 40}>
"""


@dataclass(frozen=True)
class Words:
    phrase: str
    number: int = 0

    def cut(self, length, start=""):
        return f"{start}{self.phrase * length}"[: length - 2].strip() + str(self.number)

    @property
    def repo(self):
        return f"{'organisation' * 3}/{'repository' * 6}{self.number}"

    @property
    def path(self):
        return f"src/{'a_deep_folder/' * 9}module_{self.number}.py"

    def lesson(self, start):
        return {
            "title": self.cut(200, start),
            "body": f"{self.cut(300, start)}\n{WIDE}",
            "why": self.cut(150),
            "repo": self.repo,
            "paths": [self.path],
            "tags": [self.cut(40, str(n)).replace(" ", "-") for n in range(3)],
        }


AWKWARD = [
    Words("WideWordsWithoutSpaces", 1),
    Words("数据库连接池耗尽时需要重启服务", 2),
    Words("أعد تشغيل الخدمة عند نفاد الاتصالات ", 3),
]


def furnish(team, words):
    """Each call adds a row to every list, and to the lists inside the first memory, run and ticket."""
    author = _add_people(team, words)
    _add_memories(team, author, words)
    _add_work(team, author, words)
    notes = {words.path.replace(".py", ".md"): f"# {words.cut(150)}\n\n{words.cut(200)}\n{WIDE}"}
    files.send(author, notes, name=words.cut(80), repo=words.repo)
    files.send(team.owner, {"notes.md": f"# {words.cut(90)}\n\n{words.cut(200)}"}, preview="true")
    team.owner.submit("enable_webhook", repo=words.repo)
    team.owner.submit("withdrawals", writer=_add_vandal(team, words).user.pk, since="2020-01-01")
    with team.scope(), scope.writing():
        # So that the old ones count as unused.
        Hit.objects.filter(memory__created_at__lt=timezone.now() - timedelta(days=1)).delete()
    # Far enough on that all of it is rolled up, wherever in its quarter of an hour the clock stands.
    with later(days=0.03):
        digest(team)


def _add_people(team, words):
    author, owner = team.add(f"Author {words.number}"), team.owner.actor
    author.user.name = words.cut(80)
    author.user.save()
    group = groups.create_group(words.cut(60), actor=owner)
    groups.set_group_members(group, [author.membership, team.owner.membership], actor=owner)
    policy = {"description": words.cut(150), "is_restricted": True, "groups": [group]}
    domains.create_domain(name=words.cut(50), **policy, actor=owner)
    invitations.invite({f"{'guest' * 12}{words.number}@example.com": Role.MEMBER}, actor=owner)
    claim_domain(f"{'subdomain' * 6}.{words.number}.example.com", actor=owner)
    team.workspace.channels.create(name=words.cut(60), kind="webhook", service=words.repo, events=[])
    first = team.workspace.channels.first()
    first.deliveries.create(
        event="channel.test",
        summary=words.cut(90),
        data={},
        failure=words.cut(90),
        attempts=13,
        next_attempt_at=None,
    )
    client = OAuthClient(author)
    client.exchange(client.code(resource=None), resource=None)
    return author


def _add_memories(team, author, words):
    old = author.ok("POST", "memories", words.lesson("0"))["id"]
    flagged = author.ok("POST", "memories", words.lesson("1") | {"supersedes": old})["id"]
    first, second, unused = (author.ok("POST", "memories", words.lesson(start))["id"] for start in "234")
    with team.scope(), scope.changing():
        # The judge of conflicts reads English, and time cannot be waited for.
        pair = {"other": team.memory(second), "data": {"kind": "their numbers differ"}}
        concerns.raise_concern(team.memory(first), Reason.CONFLICT, [second], **pair)
        long_ago = timezone.now() - timedelta(days=900)
        Memory.objects.filter(short_id=unused).update(created_at=long_ago, confirmed_at=long_ago)
        earliest = Memory.objects.filter(status="active", version__gt=1).first() or team.memory(flagged)
    team.owner.ok("PATCH", f"memories/{earliest.short_id}", {"why": words.cut(120, "Because ")})
    team.owner.decide(second, "pin")
    author.react(earliest.short_id, "wrong", words.cut(200))
    team.owner.react(first, "helped")
    comment = {"text": f"@{team.owner.user.email} {words.cut(200)}\n{WIDE}"}
    author.ok("POST", f"memories/{earliest.short_id}/comments", comment)
    author.ok("PATCH", f"memories/{second}", {"why": words.cut(90)})
    team.owner.decide(second, "decline", reason=words.cut(120))
    team.owner.submit("save_view", name=words.cut(60), filters=f"repo={words.repo}", is_shared="on")
    team.owner.search(flagged, repo=words.repo)
    author.search(words.cut(160)[::-1], repo=words.repo)


def _add_vandal(team, words):
    vandal = team.add(f"Vandal {words.number}")
    vandal.learn(words.cut(60, "Withdrawn "))
    return vandal


def _add_work(team, author, words):
    fields = {"title": words.cut(200), "body": WIDE, "repo": words.repo}
    ticket = author.ok("POST", "tickets", fields)["id"]
    place = {"repo": words.repo, "branch": words.cut(90).replace(" ", "-")}
    agents = [Agent(team.owner, session="lasting", **place), Agent(author, **place)]
    for agent in agents:
        agent.edit(words.path, "shared.py")
    lesson = agents[0].learn(words.cut(200, "5"), words.cut(100))
    agents[0].tool("lore_recall", ids=[lesson])
    agents[0].tool("lore_ticket", action="update", id="T-1", comment=words.cut(300), memories=[lesson])
    agents[1].tool("lore_ticket", action="claim", id=ticket)
