"""Tries every call with a lease that belongs to another certificate's export, and fails unless each is refused.

usage: borrowed_lease.py PROTO ADDRESS CERTIFICATES LEASE TABLE
"""

import sys
from pathlib import Path
from typing import Any

from foreign_client import Client, Status, equal, refused


def main(proto: str, address: str, certificates: str, lease: str, table: str) -> None:
    client = Client(Path(proto), address, Path(certificates))
    reads = {"reads": [{"table": {"schema": "public", "name": table}}]}
    calls: list[tuple[str, dict[str, Any]]] = [
        ("Get", reads),
        ("GetDigests", reads),
        ("GetSchema", {}),
        ("Renew", {"rate_limit": 1}),
        ("Close", {}),
        ("Close", {"abandon": True}),
    ]
    for name, fields in calls:
        with refused(Status.FAILED_PRECONDITION, "may not use this lease"):
            list(client.start(name, lease=lease, **fields))

    own = client.call("Open", lease=lease)
    equal((own.lease == lease, table in str(own)), (False, False))
    with refused(Status.INVALID_ARGUMENT, "no table"):
        client.call("Get", lease=own.lease, **reads)


if __name__ == "__main__":
    main(*sys.argv[1:])
