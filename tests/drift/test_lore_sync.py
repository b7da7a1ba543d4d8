"""The real command, in real repositories, against a live server."""

import gzip
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.drift.checkouts import Checkout, code
from tests.drift.listings import learn, pinned, told

pytestmark = pytest.mark.committed

CART = "src/cart.py"
MOVED = ["`src/cart.py` has moved to `lib/basket.py`."]


@pytest.fixture
def memory(team, checkout):
    short_id = pinned(team, f"Totals are in {CART}")
    checkout.sync()
    return short_id


def test_renames_are_followed_through_a_merged_branch_and_a_revert_clears_them(team, checkout, memory):
    checkout.git("switch", "--create", "tidy")
    checkout.commit(move={CART: "src/basket.py"}, push=False)
    checkout.commit({"src/basket.py": code("rewritten")}, push=False)
    checkout.git("switch", "main")
    checkout.commit({"NEWS.md": "News"}, push=False)
    checkout.git("merge", "tidy", "--no-edit")
    checkout.commit(move={"src/basket.py": "lib/basket.py"})
    done = checkout.lore("sync", "docs")
    assert "Synced acme/shop at main" in done.stdout
    assert "1 moved, 0 deleted" in done.stdout
    assert told(team.member, memory) == MOVED
    checkout.commit({CART: code(CART)}, delete=["lib"])
    checkout.sync()
    assert told(team.member, memory) == []


def test_a_rewrite_is_measured_from_a_version_that_was_never_sketched(team, checkout, memory):
    checkout.commit({CART: code("rewritten")})
    checkout.sync()
    assert team.member.warnings(memory) == ["path_changed"]


def test_side_branches_worktrees_and_unpushed_commits_flag_nothing(team, checkout, memory):
    checkout.git("switch", "--create", "experiment")
    checkout.commit(delete=[CART])
    checkout.git("worktree", "add", "--detach", "../worktree")
    assert checkout.sync("../worktree")["branch"] == "main"
    assert "does not have it" in checkout.clone("ci", "--depth=1", "--branch=experiment").sync()["ignored"]
    assert "main branch is main" in checkout.sync("--branch=experiment")["ignored"]
    checkout.git("switch", "main")
    checkout.commit(delete=[CART], push=False)
    assert "not pushed" in checkout.sync()["notices"][0]
    assert told(team.member, memory) == []


@pytest.mark.parametrize("is_online", [True, False])
def test_an_older_commit_flags_nothing(team, checkout, is_online):
    stale = [checkout.clone("stale"), checkout.clone("shallow", "--depth=1")]
    checkout.commit({"src/coupons.py": code("coupon")})
    memory = learn(team.member, "src/coupons.py")
    checkout.clone("ci", "--depth=1").sync()
    if not is_online:
        checkout.go_offline()
    for clone in stale:
        assert "came before" in clone.sync()["ignored"]
    assert told(team.member, memory) == []


def test_a_force_push_back_is_taken_and_a_clone_from_before_it_is_not(team, checkout, memory):
    dropped = checkout.commit(delete=[CART])
    checkout.sync()
    stale = checkout.clone("stale")
    checkout.git("reset", "--hard", "HEAD~")
    checkout.push()
    checkout.sync()
    assert stale.sync()["ignored"]
    assert told(team.member, memory) == []
    stale.push()
    assert stale.sync()["commit"] == dropped


def test_a_rewritten_history_is_taken_from_a_clone_that_lacks_the_last_commit(team, checkout, memory):
    checkout.git("mv", "src", "lib")
    checkout.git("mv", "lib/cart.py", "lib/basket.py")
    checkout.git("commit", "--amend", "--no-edit")
    checkout.push()
    fresh = checkout.clone("fresh")
    checkout.go_offline()
    fresh.sync()
    assert told(team.member, memory) == MOVED


def test_only_force_takes_an_older_commit_when_the_remote_cannot_be_asked(checkout, memory):
    stale = checkout.clone("stale")
    checkout.commit()
    checkout.sync()
    checkout.go_offline()
    assert stale.sync("--force")["commit"] == stale.git("rev-parse", "HEAD")


def test_shallow_clones_find_edited_renames_and_rewrites(team, checkout):
    checkout.clone("first", "--depth=1").sync()
    moved, rewritten = pinned(team, CART), learn(team.member, "README.md")
    checkout.commit({"lib/basket.py": code(CART, range(5, 45)), "README.md": code("new")}, delete=[CART])
    checkout.clone("second", "--depth=1").sync()
    assert (told(team.member, moved), team.member.warnings(rewritten)) == (MOVED, ["path_changed"])


@pytest.mark.parametrize("service", ["github", "gitlab"])
def test_ci_says_which_branch_a_detached_head_is(team, checkout, memory, tmp_path, service):
    head = checkout.commit(delete=[CART])
    checkout.git("switch", "--detach")
    checkout.git("update-ref", "-d", "refs/heads/main")
    checkout.git("update-ref", "-d", "refs/remotes/origin/main")
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"repository": {"default_branch": "main"}}))

    def build(branch):
        github = {"GITHUB_SHA": head, "GITHUB_REF": f"refs/heads/{branch}", "GITHUB_EVENT_PATH": str(event)}
        gitlab = {"CI_COMMIT_SHA": head, "CI_COMMIT_BRANCH": branch, "CI_DEFAULT_BRANCH": "main"}
        checkout.sync(**github if service == "github" else gitlab)
        return team.member.warnings(memory)

    assert [build("experiment"), build("main")] == [[], ["path_deleted"]]


def test_a_renamed_main_branch_is_followed(team, checkout, memory):
    checkout.commit(move={CART: "lib/basket.py"})
    checkout.git("-C", checkout.forge, "branch", "--move", "main", "stable")
    assert checkout.clone("fresh").sync()["branch"] == "stable"
    assert told(team.member, memory) == MOVED


def test_a_submodule_is_a_folder_and_a_name_that_is_not_utf8_is_left_out(team, checkout):
    memory = learn(team.member, "Never edit third_party/shop/")
    checkout.git("submodule", "add", checkout.forge.as_uri(), "third_party/shop")
    checkout.commit({os.fsdecode(b"caf\xe9.txt"): "Coffee"})
    assert "left out" in checkout.sync()["notices"][0]
    checkout.commit(move={"third_party/shop": "libs/shop"})
    checkout.sync()
    assert team.member.read(memory)["body"] == "Never edit libs/shop/"


def test_a_failure_exits_with_one_and_says_what_to_do(team, checkout, tmp_path):
    def failure(*options, **variables):
        done = checkout.lore("sync", *options, **variables)
        assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (1, "", False)
        return done.stderr

    assert "Set LORE_URL" in failure(LORE_URL="")
    assert "Set LORE_KEY" in failure(LORE_KEY="")
    assert "not known" in failure(LORE_KEY="lore_wrong")
    assert "not a git repository" in failure(str(tmp_path))
    assert "no branch mian" in failure("--branch=mian")
    checkout.git("remote", "remove", "origin")
    assert "--repo" in failure()


class Recorder(BaseHTTPRequestHandler):
    """Answers the first step as Teamlore would, and redirects the second."""

    def do_GET(self):
        self.server.seen.append(self.path.encode())
        known = {"repo": "", "branch": "", "commit": "", "listed_commit": "", "paths": [CART], "blobs": []}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(known).encode())

    def do_POST(self):
        self.server.seen.append(gzip.decompress(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(302)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


def test_neither_contents_nor_credentials_are_sent_and_no_redirect_is_followed(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.seen = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            checkout = Checkout.create(tmp_path, f"http://127.0.0.1:{server.server_port}", "lore_key")
            checkout.commit({CART: code("confidential")})
            done = checkout.lore("sync")
        finally:
            server.shutdown()
    assert "redirects to /elsewhere" in done.stderr
    asked, sent = server.seen
    assert json.loads(sent)["sketches"]
    assert not [secret for secret in (b"confidential", b"hunter2") if secret in asked + sent]
