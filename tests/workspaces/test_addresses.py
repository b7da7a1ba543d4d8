import pytest
from hypothesis import given
from hypothesis import strategies as st

from workspaces.errors import Invalid
from workspaces.invitation_lists import read_csv, read_pasted

SHEET = """Name,Email,Manager email,Role
"Équipe, One",One@example.com,boss@example.com,Curator
Two,two@example.com,,
"""
ROLES = {"one@example.com": "curator", "two@example.com": None}


@pytest.mark.parametrize(
    "text",
    [
        "one@example.com, TWO@Example.com",
        "one@example.com\r\n\r\ntwo@example.com;",
        '"One, First (one@old.example)" <one@example.com>; Second Person <two@example.com>',
        "mailto:one@example.com\t'two@example.com'.",
        "\u202aone＠example.com\u202c\xa0and [two@example.com](mailto:two@example.com) one@example.com",
    ],
)
def test_addresses_are_read_as_people_paste_them(text):
    assert list(read_pasted(text).roles) == ["one@example.com", "two@example.com"]


@pytest.mark.parametrize(
    "data",
    [
        SHEET.encode(),
        SHEET.replace("\n", "\r\n").encode("utf-8-sig"),
        SHEET.replace("\n", "\r").encode("cp1252"),
        SHEET.replace(",", "\t").encode("utf-16"),
        (
            "sep=;\nStaff list;;\n\n" + SHEET.replace(",", ";").replace("Email", " E-mail Address ", 1)
        ).encode(),
        b"one@example.com,curator\ntwo@example.com\n",
    ],
)
def test_a_sheet_gives_the_same_people_however_it_was_saved(data):
    assert read_csv(data).roles == ROLES


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        SHEET.replace("Role", "Access level").replace(",", "\t"),
        "one@example.com\tCurator\ntwo@example.com",
        "Curator;One;one@example.com\n;Two;two@example.com",
        "One <one@example.com> (curator), Admin <two@example.com>",
        "one@example.com - curator\nthe owner two@example.com",
        "| Email | Role |\n|---|---|\n| one@example.com | curator |\n| two@example.com | |",
        "Name,Email,Role\nOwner,one@example.com,curator.\nAdmin,two@example.com,",
    ],
)
def test_pasted_roles_count_and_a_name_is_no_role(text):
    assert read_pasted(text).roles == ROLES


def test_a_line_with_no_address_is_reported():
    assert read_csv(f"{SHEET}Three,,,\n,,,\n".encode()).passed_over == [4]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"email\none@example.com\ntwo@example", "Line 3: “two@example” is not an e-mail address"),
        (b"email,role\none@example.com,boss", "Line 2: “boss” is not a role"),
        (
            b"email,role\none@example.com,admin\none@example.com,viewer",
            "Line 3: one@example.com is listed again",
        ),
        (b"one@example.com,viewer\ntwo@example.com,veiwer", "Line 2: “veiwer” is not a role"),
        (b"email,Rolle\none@example.com,viewer", "The column “rolle” seems to hold roles"),
        (b"email\nj\xf6rg@example.com", "Line 2: An address has a letter that is not UTF-8"),
        (b"PK\x03\x04...", "Save it as CSV"),
        ("\n".join(f"p{n}@example.com" for n in range(501)).encode(), "more than 500"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read_csv(data)


@given(st.binary(max_size=60) | st.text('email,;"@a.co\n\r\0 <>', max_size=60).map(str.encode))
def test_any_file_gives_clean_addresses_or_a_refusal(data):
    try:
        addresses = read_csv(data).roles
    except Invalid:
        return
    assert all(address == address.lower().strip() and "@" in address for address in addresses)
