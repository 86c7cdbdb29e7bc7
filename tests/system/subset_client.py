"""Asks the export of schemas/clinic.yaml for rows in every way that the protocol has, and checks the answers.

usage: subset_client.py PROTO ADDRESS CERTIFICATES CHECK [ARGUMENT]...
"""

import hashlib
import sys
from pathlib import Path
from typing import Any

from foreign_client import Client, Status, equal, refused

NORTH = list(range(3, 301, 3))
PATIENT = {"schema": "public", "name": "patient"}


def masked(number: int) -> str:
    return hashlib.md5(f"hush keyhush{number}@example.org".encode()).hexdigest()


def fetch(client: Client, lease: str, read: dict[str, Any], **fields: Any) -> list[Any]:
    batches = list(
        client.start("Get", lease=lease, reads=[{"table": PATIENT, **read}], **{"batch_limit": 999, **fields})
    )
    equal([batch for batch in batches if b"hush" in batch.SerializeToString().lower()], [])
    return batches


def values(batches: list[Any]) -> list[str]:
    return b"".join(batch.data for batch in batches).decode().splitlines()


def ages(client: Client, lease: str, **read: Any) -> list[int]:
    return [int(age) for age in values(fetch(client, lease, {"columns": ["age"], **read}))]


def check_reading(client: Client) -> None:
    catalog = client.call("Open")
    equal("hush" in str(catalog), False)
    lease = catalog.lease
    for table in catalog.tables:
        columns = [column.name for column in table.columns] if table.name.schema == "public" else []
        for encoding in "COPY_TEXT", "COPY_BINARY":
            fetch(client, lease, {"table": table.name, "columns": columns}, encoding=encoding)
    (payroll,) = [table for table in catalog.tables if table.name.name == "payroll"]
    equal((payroll.size_bytes, payroll.pages), (0, 0))

    equal(ages(client, lease), NORTH)
    equal(ages(client, lease, end_page=1) + ages(client, lease, first_page=1), NORTH)
    equal(values(fetch(client, lease, {"columns": ["badge"]})), [f"P{age}/north" for age in NORTH])

    cache: list[Any] = []
    for first in range(0, len(NORTH), 30):
        (batch,) = fetch(client, lease, {"columns": ["age"], "rowid_cache": cache}, fetch_count=30, batch_limit=1)
        equal(
            (values([batch]), client.status(batch)),
            ([str(age) for age in NORTH[first:][:30]], "MORE" if first < 90 else "END"),
        )
        cache = batch.rowids[-2:]


def check_requests(client: Client) -> None:
    lease = client.open()
    every_rowid = [{"rowid": {"page": page, "item": item}} for page in range(20) for item in [*range(200), 2051]]
    equal(ages(client, lease, request_table=every_rowid), NORTH)
    equal(ages(client, lease, request_table=[{"rowid": {"page": 0, "item": 1}}]), [])
    equal(ages(client, lease, request_table=[{"key": [masked(number)]} for number in range(1, 301)]), NORTH)
    equal(ages(client, lease, request_table=[{"key": [f"hush{number}@example.org"]} for number in range(1, 301)]), [])
    mixed = [{"key": [masked(9)]}, {"rowid": {"page": 0, "item": 3}}, {"rowid": {"page": 0, "item": 4}}]
    equal(ages(client, lease, request_table=mixed), [3, 9])

    objects = {"schema": "pg_catalog", "name": "pg_largeobject"}
    (listing,) = client.start("ListLargeObjects", lease=lease)
    (shown,) = listing.objects
    near = [{"rowid": {"page": oid}} for oid in range(shown - 9, shown + 9)]
    batches = fetch(client, lease, {"table": objects, "request_table": near}, encoding="COPY_BINARY")
    equal({rowid.page for batch in batches for rowid in batch.rowids}, {shown})


def fingerprint(client: Client, lease: str, age: int) -> int:
    """Of a row that holds only that number, taken from the doctor who has it for an id."""
    reads = [{"table": {"schema": "public", "name": "doctor"}, "columns": ["id"], "as_text": True}]
    reads[0]["request_table"] = [{"key": [str(age)]}]
    digest = client.call("GetDigests", lease=lease, reads=reads)
    equal(digest.rows, 1)
    return int(digest.low % (2**61 - 1))


def check_summaries(client: Client) -> None:
    lease = client.open()
    for column in "email", "name", "badge":
        read = {"table": PATIENT, "columns": [column], "as_text": True}
        (batch,) = fetch(client, lease, read)
        digest = client.call("GetDigests", lease=lease, reads=[read])
        equal((digest.rows, digest.low, digest.high), (len(NORTH), batch.digest.low, batch.digest.high))

    (third,) = fetch(client, lease, {"columns": ["age"], "request_table": [{"key": [masked(3)]}]})
    wanted = [fingerprint(client, lease, 1), fingerprint(client, lease, 2), third.digest.low % (2**61 - 1)]
    equal(ages(client, lease, fingerprints=wanted), [3])


def check_failing(client: Client) -> None:
    """The mask of `name` fails on one late row."""
    lease = client.open()
    batches = fetch(client, lease, {}, fetch_count=10)
    equal(client.status(batches[-1]), "FAILED")
    equal("a mask of public.patient failed with SQLSTATE 22P02" in batches[-1].failure, True)
    with refused(Status.INTERNAL, "SQLSTATE 22P02 (invalid input syntax for a type)"):
        client.call("GetDigests", lease=lease, reads=[{"table": PATIENT}])


def check_opening(client: Client) -> None:
    print(client.open(), end="")


def check_lost(client: Client, lease: str) -> None:
    with refused(Status.ABORTED, "renamed"):
        fetch(client, lease, {})


def check_many(client: Client) -> None:
    """The patients are the even ages up to 120,000, which take more than one statement to read."""
    lease = client.open()
    equal(ages(client, lease, request_table=[{"key": [masked(age)]} for age in (2, 3, 119998)]), [2, 119998])
    batches = fetch(client, lease, {"columns": ["age"]}, fetch_count=25001, batch_limit=2)
    equal((values(batches), client.status(batches[-1])), ([str(2 * half) for half in range(1, 50003)], "MORE"))


if __name__ == "__main__":
    proto, address, certificates, check, *arguments = sys.argv[1:]
    globals()[f"check_{check}"](Client(Path(proto), address, Path(certificates)), *arguments)
