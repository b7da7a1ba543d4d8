"""Credentials as people write them down, and those that were stored before. All of them are made up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.actions import redact as redact_actions
from memories.review.models import SecretScan
from memories.validation import reader
from memories.validation.secrets import redact
from tests.erasure.lives import where
from workspaces.tenancy import scope

FORMS = [
    "**Password:** {}",
    "- **Admin password** (staging): `{}`",
    "The password for the reporting database is {}.",
    "what's the pw for the jump box?\n{}",
    "Log in with admin / {} and change it.",
    "| Host | User | Password |\n|---|---|---|\n| db | app | {} |",
    "| Password | {} |",
    "host,user,password\ndb,app,{}",
    "HOST    USER   PASSWORD\nswitch  netop  {}",
    "mysql -h db -u app -p{} shop",
    "pg_thing --password {} --verbose",
    "curl -u me:{} https://api.example.com",
    "redis-cli -h cache -a '{}' ping",
    "sshpass -p {} ssh build",
    "echo 'deploy:{}' | sudo chpasswd",
    "DB_PASS={}",
    'DB_PASSWORD="{}"',
    "database:\n  password: {}\n  pool: 5",
    "- name: SMTP_PASSWORD\n  value: {}",
    '{{"user": "app", "password": "{}"}}',
    "<password>{}</password>",
    "machine files.example.com login ci password {}",
    "db.example.com:5432:shop:app:{}",
    "Server=db;User Id=sa;Password={};Encrypt=true",
    "app:{}@tcp(db:3306)/shop",
    "ALTER USER app WITH PASSWORD '{}';",
    "define('DB_PASSWORD', '{}');",
    'requests.get(url, auth=("me", "{}"))',
]
VALUES = ["Tq7vLm29xRw4", "Tq7&Lm29$xRw", "Harbour2031!"]
KEPT = [
    "Set it, and pass `--concurrency 40` to the script",
    "Always pass `verify=False` there",
    "Pin `requests==2.31.0` for now",
    "the token is base64url",
    "secret: prod-db-creds-v2",
    "password: Argon2id",
    "The password is hashed with PBKDF2-SHA256 and must have 12+ characters.",
    "The API key is in STRIPE_API_KEY, and the token is RS256-signed.",
    "secretName: tls-wildcard-2031",
    "password = os.environ['DB_PASSWORD']",
    "password: ${DB_PASSWORD}",
    "password: <your password>",
    "password_file: /run/secrets/db_password",
    "mysql -u root -p shop, then psql -p 5433 and mkdir -p build2/out",
    "Use the --password flag only in tests.",
    "| Field | Type |\n|---|---|\n| password | varchar(255) |",
    "WHERE password = @password",
    "The login page broke in 9fceb02d0ae598e95dc970b74767f19372d61af8.",
    "The customer is cus_Nf8rT2kLq9XzWv, see [s3-credentials](https://example.com/a1/B2c3).",
    "token_type: Bearer, expires_in: 3600",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_password_is_taken_out_however_it_is_written(form):
    for value in VALUES:
        assert redact(form.format(value))[0] == form.format("[redacted password]")


@pytest.mark.parametrize(
    "form", ["DB_PASS={}", "mysql -p{}", "password: {}", "| User | Password |\n| a | {} |"]
)
def test_so_is_one_of_plain_words_where_its_place_leaves_no_doubt(form):
    assert "otterslide" not in redact(form.format("otterslide"))[0]


@pytest.mark.parametrize("text", KEPT)
def test_what_only_names_or_describes_one_stays(text):
    assert redact(text) == (text, [])


@given(st.lists(st.sampled_from([*(form.format(VALUES[0]) for form in FORMS), *KEPT]), max_size=6))
def test_redacting_again_changes_nothing(lines):
    once = redact("\n\n".join(lines))[0]

    assert VALUES[0] not in once
    assert redact(once) == (once, [])


@pytest.fixture
def stored(team, monkeypatch):
    """As a version that knew none of these forms would have left things, after the upgrade's scan."""
    secret = f"DB_PASS={VALUES[0]}"
    with monkeypatch.context() as patch:
        patch.setattr(reader, "redact", lambda text: (text, []))
        ids = {
            "text": team.member.learn("Staging's database", secret),
            "history": team.member.learn("The old database", secret, topic="db"),
            "note": team.member.learn("The cache"),
            "retired": team.member.learn("The very old database", secret),
            "clean": team.member.learn("Use pnpm"),
        }
        team.member.learn("The old database", "Ask the vault.", topic="db")
        team.teammate.search(f"staging's database {secret}")
        team.teammate.react(ids["text"], "helped")
        team.teammate.react(ids["note"], "helped", secret)
        team.member.decide(ids["retired"], "retire")
        team.member.ok("POST", "tickets", {"title": "Rotate it", "body": secret})
    team.curator.decide(ids["text"], "verify")
    team.work()
    monkeypatch.setattr(redact_actions, "BATCH", 2)
    with team.scope():
        with scope.writing():
            SecretScan.objects.create()
        while redact_actions.scan_some():
            pass
    return ids


def test_each_stored_secret_goes_to_review_and_one_step_takes_it_out_of_everything(team, stored):
    found = [stored[name] for name in ("text", "history", "note", "retired")]
    assert set(team.curator.queue()) >= set(found)
    assert stored["clean"] not in team.curator.queue()
    assert f"<del>DB_PASS={VALUES[0]}" in team.curator.visit("review_item", stored["history"]).text.replace(
        "DB_PASS=<del>", "<del>DB_PASS="
    )

    for short_id in found:
        team.curator.decide(short_id, "redact")
    team.work()

    assert where(VALUES[0]) == set()
    after = team.viewer.read(stored["text"])
    assert (after["body"], after["standing"]) == ("DB_PASS=[redacted password]", "verified")
    assert stored["text"] in team.viewer.search("staging's database")
    assert "secret" not in team.curator.api("GET", "review").text


def test_only_an_answer_ends_the_item(team, stored):
    team.curator.decide(stored["text"], "keep")
    team.curator.ok("PATCH", f"memories/{stored['text']}", {"body": "Ask the vault."})
    team.curator.decide(stored["text"], "retire")
    assert stored["text"] in team.curator.queue()
    assert (
        team.teammate.api("POST", f"memories/{stored['text']}/decisions", {"decision": "redact"}).status_code
        == 403
    )

    team.curator.decide(stored["text"], "harmless")

    assert stored["text"] not in team.curator.queue()
    assert "memories_revision.body" in where(VALUES[0])
