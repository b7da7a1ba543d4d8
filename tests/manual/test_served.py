"""The manual as the server shows it, and the product's links to it."""

from urllib.parse import unquote, urlsplit

import pytest
from django.test import Client
from django.urls import get_resolver
from lxml import html

from config.manual import pages
from config.templatetags.manual import PLACES
from tests.pages.stops import addresses_in


def opened(address, browser=None):
    response = (browser or Client()).get(unquote(address))
    assert response.status_code == 200, address
    return html.fromstring(response.text)


def found_by(query):
    return opened(f"/docs/search/?q={query}").xpath("//section[@class='found']//a/@href")


def test_every_link_and_image_works_without_signing_in_or_a_database():
    served = {url: opened(url) for url in map(pages.url_of, pages.sources().values())}

    for page in served.values():
        for address in set(page.xpath("//main//a/@href | //nav//a/@href | //main//img/@src")):
            place = urlsplit(address)
            if place.path.startswith("/docs/images/"):
                response = Client().get(address)
                assert response["Content-Type"].startswith("image/")
                assert b"".join(response.streaming_content)
            elif not place.scheme:
                target = served[place.path] if place.path else page
                assert not place.fragment or target.xpath(f"//*[@id='{place.fragment}']"), address


def test_a_deploy_file_is_shown_whole_for_copying():
    (shown,) = opened("/docs/deploy/nginx.conf/").xpath("//div[@class='copy']/pre")

    assert shown.text_content() == (pages.settings.ASSETS / "deploy/nginx.conf").read_text().rstrip("\n")


def test_the_marks_around_generated_blocks_are_not_shown():
    page = opened("/docs/settings/")

    assert "TEAMLORE_HOME" in page.xpath("//table")[0].text_content()
    assert "<!--" not in page.text_content()


@pytest.mark.parametrize(
    "name", ["nothing/", "pyproject.toml/", "deploy/.gitignore/", "../README.md/", "images/no.png/"]
)
def test_no_other_file_is_served(db, name):
    assert Client().get(f"/docs/{name}").status_code == 404


@pytest.mark.parametrize(
    ("query", "section"),
    [
        ("how do I restore a backup", "/docs/backups/#restore"),
        ("forgotten password", "/docs/running/#help-someone-who-is-locked-out"),
        ("TEAMLORE_HSTS_SECONDS", "/docs/settings/#web-server"),
        ("downgrade", "/docs/running/#roll-back-an-upgrade"),
        ("2FA", "/docs/administration/#secure-accounts"),
        ("data residency", "/docs/scaling/#keep-data-in-a-region"),
        ("slack", "/docs/administration/#send-notifications-to-a-chat"),
    ],
)
def test_search_finds_the_section(query, section):
    assert section in found_by(query)[:3]


@pytest.mark.parametrize("query", ["", "xyzzy", "%00", "<xyzzy>"])
def test_a_search_that_finds_nothing_leads_to_the_index(query):
    page = opened(f"/docs/search/?q={query}")

    assert page.xpath("//main//a/@href") == ["/docs/"]
    assert not page.xpath("//xyzzy")


def test_each_help_link_names_a_route_and_a_section_that_exist():
    for route, place in PLACES.items():
        name, _, anchor = place.partition("#")

        assert route in get_resolver().reverse_dict
        assert anchor in ["", *(section.anchor for section in pages.read(pages.sources()[name]).sections)], (
            place
        )


def test_every_page_of_a_workspace_links_to_its_own_place_in_the_manual(team):
    team.member.learn("Refunds arrive early")
    shown = {name: opened(address, team.owner.browser) for name, address in addresses_in(team, {}).items()}
    links = {
        name: page.xpath("//a[@class='help']/@href") for name, page in shown.items() if page.xpath("//aside")
    }

    assert links["audit"] == ["/docs/administration/#see-who-did-what"]
    assert [name for name, found in links.items() if found in ([], ["/docs/"])] == []


def test_the_navigation_and_the_palette_lead_to_the_manual(team):
    assert opened(team.url("overview"), team.viewer.browser).xpath(
        "//nav[@aria-label='Main']/a[@href='/docs/']"
    )
    assert opened(team.url("palette") + "?find=help", team.viewer.browser).xpath("//a[@href='/docs/']")
