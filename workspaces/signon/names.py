"""DNS names, in the one spelling in which they are stored and compared: lower-case ASCII."""

import idna


def ascii_name(name: str) -> str:
    """Empty for what is not a DNS name."""
    try:
        encoded = idna.encode(name, uts46=True, std3_rules=True)
        # The old and new standards disagree on a few letters, such as ß, and mail is sent by the old.
        return encoded.decode() if encoded == name.encode("idna").lower() else ""
    except UnicodeError:
        return ""


def domain_of(email: str) -> str:
    _, at, domain = email.strip().rpartition("@")
    return ascii_name(domain) if at else ""


def spellings(name: str) -> set[str]:
    """People's addresses are stored as they were typed, which for a name in another script is either way."""
    return {name, idna.decode(name)}
