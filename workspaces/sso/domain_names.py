"""E-mail domains: their one spelling, and those where anyone can get an address."""

import re

import idna

_NAMES = """
    126.com 139.com 163.com aim.com aliyun.com att.net bigpond.com bk.ru bluewin.ch bol.com.br btinternet.com
    comcast.net cox.net daum.net disroot.org duck.com email.com fastmail.com fastmail.fm foxmail.com free.fr
    freenet.de gmail.com googlemail.com guerrillamail.com hanmail.net hey.com hushmail.com icloud.com inbox.ru
    interia.pl laposte.net libero.it list.ru mac.com mail.com mail.ru mailbox.org mailfence.com mailinator.com
    me.com mozmail.com msn.com naver.com o2.pl onet.pl orange.fr pm.me posteo.de posteo.net
    privaterelay.appleid.com proton.me protonmail.ch protonmail.com qq.com rambler.ru rediffmail.com
    riseup.net rocketmail.com sbcglobal.net seznam.cz sfr.fr sina.cn sina.com sky.com sohu.com t-online.de
    tuta.com tuta.io tutamail.com tutanota.com tutanota.de ukr.net uol.com.br users.noreply.github.com
    verizon.net virgilio.it wanadoo.fr web.de wp.pl ya.ru yeah.net ymail.com yopmail.com zoho.com zohomail.com
"""
NAMES = frozenset(_NAMES.split())
# These have a name in many countries.
FAMILIES = re.compile(r"(aol|gmx|hotmail|live|outlook|yahoo|yandex)\.(com|net|(com?\.)?[a-z]{2})")


def ascii_name(name: str) -> str:
    """The one spelling that is stored and compared: lower-case ASCII. Empty for what is not a DNS name."""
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


def is_public_provider(name: str) -> bool:
    """Whether anyone can get an address there. No list is complete: the DNS record is the real test."""
    return name in NAMES or FAMILIES.fullmatch(name) is not None
