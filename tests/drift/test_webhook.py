import hmac
import json
from urllib.parse import urlencode

import pytest
from django.test import Client

from memories.repositories import actions
from memories.repositories.models import Repository
from tests.drift.checkouts import code
from tests.drift.listings import learn, object_id, told
from workspaces.errors import Denied

CART = "src/cart.py"


class Forge:
    def __init__(self, team, head=None):
        with team.scope():
            self.url, self.secret = actions.enable_webhook(
                "git@forge.invalid:Acme/Shop.git", actor=team.admin.actor
            )
        self.head, self.minute = head or object_id("start"), 0

    def push(self, *changes, **fields):
        """The payload of a push with a commit for each of the changes."""
        before, commits = self.head, []
        for change in changes:
            self.head, self.minute = object_id(f"after {self.head}"), self.minute + 1
            commits.append(
                {"id": self.head, "timestamp": f"2024-02-01T12:{self.minute:02}:00+01:00", **change}
            )
        repository = {"full_name": "Acme/Shop", "default_branch": "main"}
        payload = {"ref": "refs/heads/main", "before": before, "after": self.head, "commits": commits}
        return payload | {"repository": repository} | fields

    def github(self, payload, event="push", as_form=False):
        body = (urlencode({"payload": json.dumps(payload)}) if as_form else json.dumps(payload)).encode()
        signature = "sha256=" + hmac.new(self.secret.encode(), body, "sha256").hexdigest()
        kind = "application/x-www-form-urlencoded" if as_form else "application/json"
        return self.post(body, kind, {"X-GitHub-Event": event, "X-Hub-Signature-256": signature})

    def gitlab(self, payload):
        project = {"path_with_namespace": "acme/shop", "default_branch": "main"}
        body = json.dumps(payload | {"project": project, "repository": {"name": "Shop"}})
        return self.post(
            body, "application/json", {"X-Gitlab-Event": "Push Hook", "X-Gitlab-Token": self.secret}
        )

    def post(self, body, kind, headers):
        return Client(enforce_csrf_checks=True).generic("POST", self.url, body, kind, headers=headers)


@pytest.fixture
def forge(team, shop):
    return Forge(team, shop.commit)


@pytest.fixture
def memory(team, no_encoder):
    return learn(team.member, CART)


def moving(old, new):
    return {"removed": [old], "added": [new]}


@pytest.mark.parametrize(
    "deliver", [Forge.github, Forge.gitlab, lambda forge, payload: forge.github(payload, as_form=True)]
)
def test_a_delivery_warns_only_with_the_right_secret(team, forge, memory, deliver):
    push, secret = forge.push({"removed": [CART]}), forge.secret
    forge.secret = "guessed"
    assert (deliver(forge, push).status_code, team.member.warnings(memory)) == (403, [])
    forge.secret = secret
    assert (deliver(forge, push).status_code, team.member.warnings(memory)) == (200, ["path_deleted"])


def test_an_unsigned_delivery_is_refused_and_a_ping_counts_as_a_delivery(team, forge):
    def delivered_at():
        with team.scope():
            return Repository.objects.get().webhook_at

    assert (forge.post("{}", "application/json", {}).status_code, delivered_at()) == (403, None)
    assert forge.github({"zen": "Keep it simple."}, "ping").status_code == 200
    assert delivered_at()


def test_an_admin_rotates_and_disables_a_secret_that_is_stored_nowhere(team, forge):
    rotated = Forge(team)
    assert [one.github({}, "ping").status_code for one in (forge, rotated)] == [403, 200]
    with team.scope():
        assert rotated.secret not in str([*Repository.objects.values(), *team.workspace.audit.values()])
        with pytest.raises(Denied):
            actions.enable_webhook("acme/shop", actor=team.curator.actor)
        with pytest.raises(Denied):
            actions.disable_webhook(Repository.objects.get(), actor=team.curator.actor)
        actions.disable_webhook(Repository.objects.get(), actor=team.admin.actor)
    assert rotated.github({}, "ping").status_code == 404


@pytest.mark.parametrize(
    "fields",
    [
        {"ref": "refs/heads/experiment"},
        {"ref": "refs/tags/main"},
        {"after": "0" * 40},
        {"repository": {"full_name": "acme/workshop", "default_branch": "main"}},
    ],
)
def test_other_branches_tags_and_repositories_change_nothing(team, forge, memory, fields):
    assert forge.github(forge.push({"removed": [CART]}, **fields)).json()["ignored"]
    assert team.member.warnings(memory) == []


@pytest.mark.parametrize("fields", [{"commits": 5}, {"commits": [7]}, {"after": None}, {"repository": []}])
def test_a_malformed_push_is_explained(forge, fields):
    response = forge.github(forge.push({}, **fields))
    assert (response.status_code, next(iter(fields)) in response.json()["detail"]) == (400, True)


def test_moves_are_followed_through_the_commits_and_the_merge_that_repeats_them(team, forge, memory):
    steps = moving(CART, "src/basket.py"), moving("src/basket.py", "lib/basket.py")
    forge.github(forge.push(*steps, {"modified": [CART]}, moving(CART, "lib/basket.py")))
    assert told(team.member, memory) == ["`src/cart.py` has probably moved to `lib/basket.py`."]


def test_commits_listed_newest_first_are_taken_in_their_order(team, forge, memory):
    push = forge.push({"removed": [CART]}, {"added": [CART]})
    assert not forge.gitlab(push | {"commits": push["commits"][::-1]}).json()["ignored"]
    assert team.member.warnings(memory) == []


def test_an_unrelated_addition_is_no_move(team, forge, memory):
    forge.github(forge.push({"removed": [CART], "added": ["src/logging.py", "docs/news.md"]}))
    assert told(team.member, memory) == ["`src/cart.py` was deleted or renamed."]


def test_a_folder_is_followed(team, forge):
    memory, names = learn(team.member, "src/billing/"), ("invoice.py", "tax.py")
    forge.github(
        forge.push({"removed": [f"src/billing/{n}" for n in names], "added": [f"money/{n}" for n in names]})
    )
    assert told(team.member, memory) == ["`src/billing/` has probably moved to `money/`."]


@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0), (1, 0, 1, 0)])
def test_a_revert_holds_in_whatever_order_and_however_often_pushes_arrive(team, forge, memory, order):
    other = learn(team.member, "README.md")
    pushes = forge.push({"removed": [CART, "README.md"]}), forge.push({"added": [CART]})
    for place in order:
        forge.github(pushes[place])
    assert (team.member.warnings(memory), team.member.warnings(other)) == ([], ["path_deleted"])


def test_a_force_push_back_clears_the_warning(team, forge, memory):
    push = forge.push(moving(CART, "src/basket.py"))
    forge.github(push)
    forge.github(forge.push(after=push["before"], forced=True))
    assert team.member.warnings(memory) == []


def test_a_cut_list_of_commits_is_used_and_said_to_be_cut(team, forge, memory):
    answer = forge.gitlab(forge.push({"removed": [CART]}, total_commits_count=30)).json()
    assert ("lore sync" in answer["notices"][0], team.member.warnings(memory)) == (True, ["path_deleted"])


def test_without_any_sync_it_warns_of_full_paths_and_presumes_nothing_of_names_and_folders(team, memory):
    forge, vague = Forge(team), learn(team.member, "cart.py is in src/")
    forge.github(forge.push({"modified": [CART]}))
    forge.github(forge.push(moving(CART, "lib/cart.py")))
    assert team.member.warnings(memory) == ["path_moved"]
    assert "`src/`" not in str(told(team.member, vague))
    bare = learn(team.member, "See tax.py")
    forge.github(forge.push({"removed": ["src/billing/tax.py"]}))
    assert team.member.warnings(bare) == []


@pytest.mark.parametrize(
    ("renames", "detail"),
    [
        ({CART: "src/basket.py"}, ""),
        ({}, "was deleted"),
        (None, "has probably moved to `src/basket.py`"),
    ],
)
def test_a_sync_with_the_history_settles_a_webhooks_guess(team, shop, forge, memory, renames, detail):
    forge.github(forge.push(moving(CART, "src/basket.py")))
    del shop.texts[CART]
    shop.texts["src/basket.py"] = code(ascii(CART), range(41)) if not detail else code("basket")
    listing = shop.listing(commit=forge.head, base=forge.head, renames=renames, renames_since=shop.commit)
    team.member.ok("POST", "sync", listing)
    assert told(team.member, memory) == [f"`src/cart.py` {detail}."] * bool(detail)
    assert ("src/basket.py" in team.member.read(memory)["body"]) == (not detail)


def test_a_push_that_a_sync_has_overtaken_changes_nothing(team, shop, forge, memory):
    push = forge.push({"removed": [CART]})
    team.member.ok(
        "POST", "sync", shop.listing(commit=object_id("reverted"), committed_at="2024-03-01T00:00:00Z")
    )
    assert forge.github(push).json()["ignored"]
    assert team.member.warnings(memory) == []


def test_an_edit_by_push_leaves_a_rewrite_warned_of(team, shop, memory):
    shop.sync(write={CART: code("new")})
    forge = Forge(team, shop.commit)
    forge.github(forge.push({"modified": [CART]}))
    assert team.member.warnings(memory) == ["path_changed"]


@pytest.mark.parametrize(("is_merged", "warnings"), [(True, []), (False, ["unmerged"])])
def test_a_closed_pull_request_says_what_became_of_a_branch(team, shop, is_merged, warnings):
    memory, forge = learn(team.member, "src/coupons.py rounds down", branch="coupons"), Forge(team)

    def close(source, target):
        head = {"ref": "coupons", "repo": {"full_name": source}}
        request = {"number": 1, "merged": is_merged, "head": head, "base": {"ref": target}}
        request["closed_at"] = "2024-02-01T12:00:00Z"
        forge.github(forge.push(action="closed", pull_request=request), event="pull_request")
        team.work()
        return team.member.warnings(memory), team.member.queue()

    assert close("stranger/shop", "main") == close("Acme/Shop", "release") == (["unmerged"], [])
    assert close("Acme/Shop", "main") == (warnings, [] if is_merged else [memory])
