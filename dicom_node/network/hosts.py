"""Telling whether a connection comes from a configured host."""

import logging
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address

log = logging.getLogger(__name__)


def is_address_of(host: str, address: str) -> bool:
    try:
        return _plain(address) in {_plain(str(info[4][0])) for info in socket.getaddrinfo(host, None)}
    except socket.gaierror:
        log.warning("Cannot look up the host %s", host)
        return False


def _plain(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address)
    return getattr(parsed, "ipv4_mapped", None) or parsed
