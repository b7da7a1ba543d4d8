from memories.insights import gaps as insights_gaps
from memories.insights.models import Gap
from tests.insights.working import choose, digest, metrics, sheet, totals
from tests.support.cast import later
from tests.teamwork.agents import Agent
from workspaces.actions.domains import create_domain

SIGNING, SIGNED = "who signs the Android release", "how is the Android release signed"
PRINTER = "label printer prints blank labels"
ANSWER = "The release manager signs the Android release with the upload key"


def gaps(person, **query):
    return [(gap["question"], gap["times_asked"]) for gap in metrics(person, **query)["gaps"]]


def settle(team):
    team.work()
    digest(team)


def test_questions_that_mean_the_same_are_one_gap_and_nobody_is_named(team):
    for person, question in [(team.member, SIGNING), (team.teammate, SIGNED), (team.member, SIGNING)]:
        person.search(question, repo="acme/app")
    team.teammate.search(PRINTER)
    choose(team, measures_members=True)
    digest(team)
    digest(team)

    assert gaps(team.viewer) == [(SIGNING, 3), (PRINTER, 1)]
    assert metrics(team.viewer)["gaps"][0]["other_wordings"] == [SIGNED]
    assert gaps(team.viewer, repo="acme/app") == [(SIGNING, 3)]
    assert totals(team.viewer, "unanswered", "open_gaps", "closed_gaps") == (4, 2, 0)
    for narrowing in ({"member": team.teammate.user.email}, {"client": "cursor"}):
        page = team.viewer.visit("gaps", **narrowing)
        assert [gap.times_asked for gap in page.context["gaps"]] == [3, 1]
        assert "Teammate" not in page.text
        assert gaps(team.viewer, **narrowing) == gaps(team.viewer)


def test_a_silent_hook_is_no_search_and_no_gap(team):
    choose(team, keeps_prompts=True)
    Agent(team.member).prompt(SIGNING)
    digest(team)

    assert totals(team.viewer, "searches", "unanswered", "offered", "open_gaps", "active_people") == (
        0,
        0,
        0,
        0,
        1,
    )


def test_a_gap_is_closed_for_as_long_as_a_memory_answers_it(team):
    team.member.search(SIGNING)
    team.member.search(PRINTER)
    digest(team)
    lesson = team.teammate.learn(ANSWER)
    settle(team)

    assert gaps(team.viewer) == [(PRINTER, 1)]
    assert ANSWER in team.viewer.visit("gaps", show="closed").text
    assert {row["question"]: row["answered_by"] for row in sheet(team.viewer, "gaps")} == {
        PRINTER: "",
        SIGNING: lesson,
    }

    team.teammate.decide(lesson, "retire")
    assert totals(team.viewer, "open_gaps", "closed_gaps") == (2, 0)


def test_writing_the_memory_starts_from_the_question_and_closes_the_gap_until_it_is_asked_in_vain(team):
    team.member.search(PRINTER, repo="acme/depot")
    digest(team)
    (gap,) = team.teammate.visit("gaps").context["gaps"]
    address = f"{team.url('write')}?gap={gap.id}"

    assert address in team.teammate.visit("gaps").text
    assert address not in team.viewer.visit("gaps").text
    assert team.teammate.browser.get(address).context["form"].initial == {
        "title": PRINTER,
        "repo": "acme/depot",
    }
    team.teammate.browser.post(address, {"title": "Ask Facilities", "body": "They know.", "kind": "fact"})
    assert totals(team.viewer, "open_gaps", "closed_gaps") == (0, 1)

    settle(team)
    team.member.search(PRINTER)
    settle(team)
    assert gaps(team.viewer) == [(PRINTER, 2)]
    assert team.teammate.visit("write", gap="no such gap").status_code == 200


def test_a_restricted_domain_shows_neither_in_questions_nor_in_answers(team):
    create_domain(name="Secret", is_restricted=True, members=[team.member.membership], actor=team.owner.actor)
    team.member.search(PRINTER)
    team.teammate.search(SIGNING)
    digest(team)
    team.member.learn(ANSWER, domain="secret")
    settle(team)

    assert gaps(team.owner) == [(SIGNING, 1)]
    assert gaps(team.member) == [(PRINTER, 1)]
    (secret,) = team.member.visit("gaps").context["gaps"]
    assert PRINTER not in team.owner.visit("write", gap=secret.id).text


def test_questions_wait_for_the_encoder_and_are_grouped_again_by_a_new_model(team, no_encoder, monkeypatch):
    team.member.search(SIGNING)
    team.member.search(SIGNED)
    digest(team)
    assert "wait to be grouped" in team.viewer.visit("gaps").text

    no_encoder()
    with later(days=1):
        digest(team)
        monkeypatch.setattr(insights_gaps, "model_name", lambda: "another")
        digest(team)
        assert [times for _, times in gaps(team.viewer)] == [2]
    with team.scope():
        assert Gap.objects.get().model == "another"


def test_a_gap_goes_with_its_questions(team):
    team.member.search(SIGNING)
    digest(team)
    with later(days=91):
        team.member.search(PRINTER)
        digest(team)
        assert gaps(team.viewer, period="365d") == [(PRINTER, 1)]
        with team.scope():
            assert Gap.objects.count() == 1
            choose(team, keeps_queries=False)
            assert Gap.objects.count() == 0
