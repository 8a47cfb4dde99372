"""Whether other machines can reach this server and, if so, who the teacher is."""

import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address

import psutil

FORCED = "CHARCNN_CLASSROOM"  # set by `charcnn app --classroom`


@dataclass
class Room:
    shared: bool = False  # if not, whoever connects is on this machine and is the teacher
    key: str = field(default_factory=secrets.token_urlsafe)  # new at each start, never stored

    def look_around(self) -> None:
        """Ask the system where this process listens, since settings can be overridden."""
        addresses = [address for address, _ in listening()]
        private = addresses and all(ip_address(address).is_loopback for address in addresses)
        self.shared = self.shared or not private or bool(os.environ.get(FORCED))

    def opens_to(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(errors="replace"), self.key.encode())

    def is_teacher(self, cookies: Mapping[str, str]) -> bool:
        return not self.shared or any(self.opens_to(value) for value in cookies.values())


def listening() -> list[tuple[str, int]]:
    """The addresses and ports on which this process accepts connections."""
    with suppress(psutil.Error, OSError):
        sockets = psutil.Process().net_connections("tcp")
        return sorted((s.laddr.ip, s.laddr.port) for s in sockets if s.status == psutil.CONN_LISTEN)
    return []


ROOM = Room()
