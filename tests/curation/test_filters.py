from memories.filters import ORDERS
from memories.models import Search
from tests.curation.lists import fill, over_rest, shown
from tests.support.cast import said
from tests.support.forms import document, words_on
from workspaces.tenancy import scope


def options(person, field, **query):
    links = document(person.visit("filter_options", field=field, **query)).xpath("//a")
    return [" ".join(link.itertext()).split() for link in links]


def test_the_page_and_rest_take_the_same_filters(team):
    tagged = team.member.learn("Tagged", tags=["CI", "Größe"], paths=["src/api/cart.py"])
    beside = team.member.learn("Beside", paths=["src/api_v2/cart.py"], source="docs/adr/7.md")
    commit = team.teammate.learn("From history", source="commit:9fceb02")
    body = {"title": "By Codex", "body": "Text"}
    codex = team.teammate.send("POST", "/api/v1/memories", body, **{"User-Agent": "codex/1"}).json()["id"]
    team.curator.submit("write", title="By hand", body="Text", kind="fix")
    (by_hand,) = over_rest(team.viewer, "kind=fix")
    team.curator.decide(tagged, "verify")
    team.curator.decide(commit, "pin")
    team.curator.react(beside, "wrong")
    expected = {
        "author=me": {tagged, beside},
        f"author={team.teammate.user.email}": {commit, codex},
        "author=curator": {by_hand},
        "author=nobody@example.com": set(),
        "agent=Codex": {codex},
        "tag=ci": {tagged},
        "tag=GRÖßE": {tagged},
        "tag=c": set(),
        "trust=verified": {tagged},
        "trust=disputed": {beside},
        "trust=new": {commit, codex, by_hand},
        "warning=any": {beside},
        "warning=flagged": {beside},
        "warning=overdue": set(),
        "warning=none": {tagged, commit, codex, by_hand},
        "source=imported": {beside, commit},
        "source=agent": {tagged, codex},
        "source=person": {by_hand},
        "source=docs/adr/": {beside},
        "source=doc": set(),
        "source=commit": {commit},
        "folder=src/api": {tagged},
        "folder=./src/": {tagged, beside},
        "folder=%": set(),
        "pinned=true": {commit},
        "author=me&q=beside": {beside},
    }

    assert {query: set(over_rest(team.member, query)) for query in expected} == expected
    for query, ids in expected.items():
        assert set(shown(team.member, **dict(pair.split("=") for pair in query.split("&")))) == ids, query
    assert options(team.member, "source")[3:] == [["commit"], ["docs"]]
    assert options(team.member, "folder", find="api") == [["src/api"], ["src/api_v2"], ["“api”"]]
    assert options(team.member, "author", tag="ci") == [["Me"], ["Member", "1"]]


def test_use_is_counted_filtered_and_sorted_and_outlasts_the_record_of_searches(team):
    idle, served, helpful = (team.member.learn(title) for title in ("Idle kiln", "Ferry", "Orchard"))
    for query in ("ferry", "ferry", "orchard"):
        team.teammate.search(query)
    team.teammate.react(helpful, "helped")

    def check():
        assert [shown(team.viewer, use=use) for use in ("never", "unhelpful", "helpful")] == [
            *([idle], [served], [helpful])
        ]
        assert (
            shown(team.viewer, sort="served")
            == over_rest(team.viewer, "sort=served")
            == [served, helpful, idle]
        )
        assert "Retrieved 1 · helped 1" in words_on(team.viewer.visit("memories"))

    check()
    assert shown(team.viewer, sort="helpful")[0] == helpful
    with team.scope(), scope.writing():
        Search.drop(list(Search.objects.values_list("pk", flat=True)))
    check()


def test_every_order_pages_through_all_memories_once(team):
    ids = [*fill(team.member, 3, tags=["b"]), *fill(team.teammate, 2, "Other", tags=["A"], paths=["x/y.py"])]

    for order in ORDERS:
        first = team.viewer.ok("GET", f"memories?sort={order}&limit=3")
        rest = team.viewer.send("GET", first["next"]).json()
        assert sorted(one["id"] for one in first["results"] + rest["results"]) == sorted(ids), order
    assert (
        set(shown(team.viewer, sort="tag")[:2]) == set(shown(team.viewer, sort="folder")[:2]) == set(ids[3:])
    )


def test_a_filter_that_cannot_be_read_shows_nothing_rather_than_everything(team):
    fill(team.member, 2)

    for query in ({"use": "often"}, {"domain": "gone"}):
        assert shown(team.member, **query) == []
    assert "Use: Select a valid choice" in words_on(team.member.visit("memories", use="often"))
    assert team.member.api("GET", "memories?use=often").json()["field"] == "use"


def views_of(person):
    return [
        link.text_content().strip()
        for link in document(person.visit("memories")).xpath("//*[@id='views']/a[bdi]")
    ]


def test_a_view_is_saved_for_oneself_or_for_the_team(team):
    (mine,) = fill(team.member, 1, tags=["ci"])
    fill(team.teammate, 1, "Other")

    page = team.member.submit("save_view", name="Builds", filters="tag=ci&sort=title&page=3", is_shared="on")
    team.viewer.submit("save_view", name="Private", filters="kind=fix")

    assert [match.memory.short_id for match, _ in page.context["rows"]] == [mine]
    assert (views_of(team.teammate), views_of(team.viewer)) == (["Builds"], ["Private", "Builds"])
    assert team.viewer.submit("save_view", name="For all", is_shared="on").status_code == 403
    assert team.teammate.submit("remove_view", page.context["current"].pk).status_code == 403
    assert "removed" in said(team.curator.submit("remove_view", page.context["current"].pk))
    assert views_of(team.member) == []


def test_nothing_of_a_restricted_domain_shows_in_a_view_a_menu_a_count_or_the_palette(team, secret):
    fields = {
        "tags": ["zanzibar"],
        "repo": "acme/zanzibar",
        "paths": ["zanzibar/a.py"],
        "source": "zanzibar.md",
    }
    fill(team.curator, 2, "Zanzibar", domain="secret", **fields)
    fill(team.member, 1)
    for filters in ("tag=zanzibar", "domain=secret", "q=zanzibar"):
        team.curator.submit("save_view", name=f"Zanzibar {filters}", filters=filters, is_shared="on")

    def pages(person):
        menus = [person.visit("filter_options", field=field) for field in ("tag", "repo", "folder", "source")]
        return [*menus, person.visit("memories"), person.visit("tags"), person.visit("palette", find="zanz")]

    assert all("zanzibar" in page.text.lower() for page in pages(team.curator))
    assert not any("zanzibar" in page.text.lower() for page in pages(team.admin))
    assert "1 memory" in words_on(team.admin.visit("memories"))
    assert options(team.admin, "author") == [["Me"], ["Member", "1"]]


def test_the_palette_finds_memories_tickets_and_the_pages_that_one_may_open(team):
    memory = team.member.learn("Invoices round half to even")
    team.member.ok("POST", "tickets", {"title": "Mend the cart"})

    def first(person, typed):
        return document(person.visit("palette", find=typed)).xpath("//a/@href")[0]

    assert first(team.member, "round half") == first(team.member, memory) == team.url("memory", memory)
    assert first(team.member, "t-1") == team.url("ticket", "T-1")
    assert first(team.admin, "aud") == team.url("audit")
    assert first(team.member, "aud") == f"{team.url('memories')}?q=aud"


def test_the_queue_and_the_merge_dialog_search_by_text(team):
    kiln, ferry, twin = (
        team.member.learn(title) for title in ("The kiln is hot", "Ferry times", "Kiln heat")
    )
    team.teammate.react(kiln, "wrong")
    team.teammate.react(ferry, "outdated", "It sails at noon")

    assert team.curator.visit("review", q="KILN hot").context["cursor"].order == [kiln]
    assert team.curator.visit("review", q="noon").context["reasons"] == [("flagged", 1)]
    for typed in ("kiln", twin):
        assert document(team.curator.visit("candidates", kiln, find=typed)).xpath("//input/@value") == [twin]
