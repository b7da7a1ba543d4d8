"""Which addresses the server may connect to on an admin's word."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

NAT64 = ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    ip = _unwrap(address)
    is_site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or is_site_local)


def is_allowed_by_operator(address: str) -> bool:
    return any(_unwrap(address) in ip_network(network) for network in settings.PRIVATE_NETWORKS)


def _unwrap(address: str) -> IPv4Address | IPv6Address:
    """Several kinds of IPv6 address are another way to write an IPv4 one."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    if ip in NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip
