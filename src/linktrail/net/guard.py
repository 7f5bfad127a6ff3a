"""Which addresses may be contacted.

The ranges are our own table, from IANA's registries of special-purpose addresses, because
`ipaddress.is_global` lets multicast, NAT64, 6to4, site-local and some mapped addresses through.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import ifaddr

from linktrail.errors import InputError

Network = IPv4Network | IPv6Network

_REFUSED = [
    (ip_network(block), kind)
    for kind, blocks in {
        "loopback": "127.0.0.0/8 ::1/128",
        "private": "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 fc00::/7 fec0::/10",
        "link-local": "169.254.0.0/16 fe80::/10",
        "multicast": "224.0.0.0/4 ff00::/8",
        "documentation": "192.0.2.0/24 198.51.100.0/24 203.0.113.0/24 2001:db8::/32 3fff::/20",
        "tunnelled": "192.88.99.0/24 2001::/32 2002::/16",
        "cloud-internal": "168.63.129.16/32",
        "reserved": "0.0.0.0/8 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4 2001::/23",
    }.items()
    for block in blocks.split()
]
_GLOBAL_UNICAST = ip_network("2000::/3")
_HOLDS_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"))  # mapped, and NAT64 (RFC 6052)


def refusal(text: str, allowed: Sequence[Network] = (), own: Sequence[Network] = ()) -> str:
    """Why this address must not be contacted, or "" if it may be."""
    address = ip_address(text.partition("%")[0])
    if any(address in network for network in allowed):
        return ""
    if isinstance(address, IPv6Address) and any(address in network for network in _HOLDS_IPV4):
        return refusal(str(IPv4Address(address.packed[12:])), allowed, own)
    for network, kind in _REFUSED:
        if address in network:
            return f"{address} is a {kind} address"
    if address.version == 6 and address not in _GLOBAL_UNICAST:
        return f"{address} is a reserved address"
    return f"{address} is this machine or its neighbour" if any(address in network for network in own) else ""


def own_networks() -> list[Network]:
    """This machine's addresses, and its IPv6 links, where the devices at home have public addresses."""
    return [
        ip_network(each.ip) if isinstance(each.ip, str) else ip_network((each.ip[0], each.network_prefix or 128), False)
        for adapter in ifaddr.get_adapters()
        for each in adapter.ips
    ]


class Guard:
    def __init__(self, allow_network: Iterable[str]) -> None:
        try:
            allowed = [ip_network(block.strip(), strict=False) for block in allow_network]
        except ValueError as error:
            raise InputError(f"--allow-network takes a range such as 192.168.0.0/16: {error}.") from None
        own = own_networks()
        self.refusal = lru_cache(maxsize=1 << 14)(lambda address: refusal(address, allowed, own))
