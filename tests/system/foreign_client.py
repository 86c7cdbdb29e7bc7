"""A client of the source agent that knows only longhaul.proto.

usage: foreign_client.py PROTO ADDRESS CERTIFICATES CHECK [ARGUMENT]...

Each check expects the table that foreign_client.c makes, and fails with a traceback.
"""

import importlib
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc

DEADLINE_S = 60
ITEMS = 2500
ITEM = {"schema": "public", "name": "item"}
HEALTH_CHECK = "/grpc.health.v1.Health/Check"
SERVING, NOT_SERVING = b"\x08\x01", b"\x08\x02"
Status = grpc.StatusCode


def compile_messages(proto: Path) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["protoc", f"--proto_path={proto.parent}", f"--python_out={folder}", proto.name], check=True)
        sys.path.insert(0, folder)
        return importlib.import_module(f"{proto.stem}_pb2")


def connect(address: str, authority: Path, identity: Path | None) -> Any:
    pair = [(identity / name).read_bytes() for name in ("tls.key", "tls.crt")] if identity else []
    credentials = grpc.ssl_channel_credentials((authority / "ca.crt").read_bytes(), *pair)
    return grpc.secure_channel(address, credentials, [("grpc.enable_http_proxy", 0)])


class Client:
    def __init__(self, proto: Path, address: str, certificates: Path) -> None:
        self.messages = compile_messages(proto)
        self.address = address
        self.certificates = certificates
        self.channel = connect(address, certificates, certificates)

    def start(self, name: str, **fields: Any) -> Any:
        """Begins a call, whose responses the result yields."""
        service = self.messages.DESCRIPTOR.services_by_name["Source"]
        method = service.methods_by_name[name]
        request = getattr(self.messages, method.input_type.name)(**fields)
        response = getattr(self.messages, method.output_type.name)
        stream = self.channel.unary_stream(f"/{service.full_name}/{name}", response_deserializer=response.FromString)
        return stream(request.SerializeToString(), timeout=DEADLINE_S)

    def call(self, name: str, **fields: Any) -> Any:
        (response,) = self.start(name, **fields)
        return response

    def call_raw(self, path: str, request: bytes) -> Any:
        return self.channel.unary_unary(path)(request, timeout=DEADLINE_S)

    def open(self) -> str:
        return str(self.call("Open").lease)

    def get(self, lease: str, read: dict[str, Any], **fields: Any) -> list[Any]:
        return list(self.start("Get", lease=lease, reads=[{"table": ITEM, **read}], **fields))

    def status(self, batch: Any) -> str:
        return str(self.messages.GetResponse.Status.Name(batch.status))


def ids(batches: list[Any]) -> list[int]:
    return [int(line.split(b"\t")[0]) for batch in batches for line in batch.data.splitlines()]


def equal(seen: object, expected: object) -> None:
    if seen != expected:
        raise AssertionError(f"{seen!r:.500} is not {expected!r:.500}")


@contextmanager
def refused(code: Any, reason: str = "") -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if error.code() != code or reason not in error.details():
            raise
    else:
        raise AssertionError(f"the call was not refused with {code}: {reason}")


def eventually(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + DEADLINE_S
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


def check_reading(client: Client) -> None:
    catalog = client.call("Open", tables=["item"])
    (table,) = catalog.tables
    equal([column.name for column in table.columns], ["id", "name"])
    equal(list(table.key), [0, 1])

    (default,) = client.get(catalog.lease, {})
    equal((ids([default]), client.status(default)), (list(range(1, 1001)), "MORE"))

    batches: list[Any] = []
    while not batches or client.status(batches[-1]) == "MORE":
        cache = list(reversed(batches[-1].rowids[-25:])) if batches else []
        answer = client.get(catalog.lease, {"rowid_cache": cache}, fetch_count=250, batch_limit=2)
        equal([(len(batch.rowids), batch.digest.rows) for batch in answer], [(250, 250)] * 2)
        batches += answer
    equal(ids(batches), list(range(1, ITEMS + 1)))

    halves = [client.get(catalog.lease, read, batch_limit=9) for read in ({"end_page": 3}, {"first_page": 3})]
    equal(ids(halves[0] + halves[1]), ids(batches))
    equal(halves[1][0].rowids[0].page, 3)
    equal(len(client.get(catalog.lease, {}, fetch_count=10, batch_limit=9, byte_limit=1)), 1)

    (binary,) = client.get(catalog.lease, {"columns": ["id"]}, fetch_count=2, encoding="COPY_BINARY")
    equal(list(struct.iter_unpack("!hii", binary.data)), [(1, 4, 1), (1, 4, 2)])

    client.call("Close", lease=catalog.lease)
    with refused(Status.ABORTED, "closed"):
        client.get(catalog.lease, {})


def check_closing(client: Client) -> None:
    print(client.call("Close", lease=client.open()))


def check_request_table(client: Client) -> None:
    lease = client.open()
    (first,) = client.get(lease, {})
    by_rowid = [{"rowid": rowid} for rowid in (first.rowids[700], first.rowids[4], {"page": 9999, "item": 1})]
    by_key = [{"key": [str(number), f"it's {number}"]} for number in (2000, 5, ITEMS + 1)]

    equal(ids(client.get(lease, {"request_table": by_rowid})), [5, 701])
    equal(ids(client.get(lease, {"request_table": by_key})), [5, 2000])
    both = {"request_table": by_rowid + by_key}
    (batch,) = client.get(lease, both, fetch_count=2)
    equal((ids([batch]), client.status(batch)), ([5, 701], "MORE"))
    equal(ids(client.get(lease, {**both, "rowid_cache": batch.rowids})), [2000])


def check_serving(client: Client) -> None:
    equal(client.call_raw(HEALTH_CHECK, b""), SERVING)


def check_not_serving(client: Client) -> None:
    equal(client.call_raw(HEALTH_CHECK, b""), NOT_SERVING)
    with refused(Status.UNAVAILABLE):
        client.open()


def check_strangers(client: Client, other_certificates: str) -> None:
    for channel in (
        grpc.insecure_channel(client.address, [("grpc.enable_http_proxy", 0)]),
        connect(client.address, client.certificates, None),
        connect(client.address, client.certificates, Path(other_certificates)),
        connect(client.address, client.certificates, client.certificates.parent / "source"),
    ):
        for path in (HEALTH_CHECK, "/longhaul.v1.Source/Open"):
            with refused(Status.UNAVAILABLE):
                channel.unary_unary(path)(b"", timeout=DEADLINE_S)
    check_serving(client)


def check_malformed_requests(client: Client) -> None:
    lease = client.open()
    rowid = {"page": 0, "item": 1}
    reads: list[tuple[dict[str, Any], str]] = [
        ({"table": None}, "table"),
        ({"table": {"schema": "pg_catalog", "name": "pg_authid"}}, "no table"),
        ({"columns": ["xmin"]}, "no column"),
        ({"columns": ["id"] * 3}, "more columns"),
        ({"first_page": 5, "end_page": 5}, "ends before"),
        ({"rowid_cache": [{"page": 0, "item": 65536}]}, "no rowid"),
        ({"rowid_cache": [rowid] * 10001}, "10000"),
        ({"request_table": [{"rowid": rowid}] * 10001}, "10000"),
        ({"request_table": [{"key": ["1"]}]}, "key"),
    ]
    for read, reason in reads:
        with refused(Status.INVALID_ARGUMENT, reason):
            client.get(lease, read)
    with refused(Status.INVALID_ARGUMENT, "fetch count"):
        client.get(lease, {}, fetch_count=1000001)
    with refused(Status.INVALID_ARGUMENT, "encoding"):
        client.get(lease, {}, encoding=9)
    for count in (0, 1001):
        with refused(Status.INVALID_ARGUMENT, "reads"):
            client.call("Get", lease=lease, reads=[{"table": ITEM}] * count)
    with refused(Status.FAILED_PRECONDITION, "patterns"):
        client.call("Open", tables=["item"] * 10001)
    with refused(Status.INVALID_ARGUMENT):
        client.call_raw("/longhaul.v1.Source/Get", b"\xff\xff\xff")
    with refused(Status.RESOURCE_EXHAUSTED, "larger than max"):
        client.call("Renew", lease="x" * 5_000_000)
    with refused(Status.UNIMPLEMENTED):
        client.call_raw("/longhaul.v1.Source/Put", b"")
    with refused(Status.ABORTED):
        client.get("guessed", {})
    equal(ids(client.get(lease, {}, fetch_count=1)), [1])


def check_sql_as_text(client: Client) -> None:
    lease = client.open()
    with refused(Status.INVALID_ARGUMENT, "no table"):
        client.get(lease, {"table": {"schema": "public", "name": 'item" UNION TABLE "item'}})
    with refused(Status.INVALID_ARGUMENT, "no column"):
        client.get(lease, {"columns": ['id", version() AS "v']})
    with refused(Status.FAILED_PRECONDITION, "no table matches"):
        client.call("Open", tables=["item' OR 'a' = 'a"])
    for quote in ("'", "\\'"):
        key = ["1", f"x{quote}), (2, $$it's 2$$) --"]
        (batch,) = client.get(lease, {"request_table": [{"key": key}]})
        equal((batch.data, client.status(batch)), (b"", "END"))

    reads = [{"table": ITEM, "request_table": [{"key": [number, "it's 2"]}]} for number in ("1 + 1", "2")]
    failed, found = client.start("Get", lease=lease, reads=reads)
    equal((client.status(failed), ids([found])), ("FAILED", [2]))


def check_lease_limit(client: Client) -> None:
    first, second = client.open(), client.open()
    for lease in (first, second):
        client.get(lease, {})
    with refused(Status.RESOURCE_EXHAUSTED, "too many leases"):
        client.open()
    equal(client.call("Open", lease=first).lease, first)
    client.call("Close", lease=second, abandon=True)
    equal(ids(client.get(client.open(), {}, fetch_count=1)), [1])


def check_call_limit(client: Client) -> None:
    def answers() -> bool:
        try:
            check_serving(client)
        except grpc.RpcError as error:
            equal((error.code(), "too many calls" in error.details()), (Status.RESOURCE_EXHAUSTED, True))
            return False
        return True

    # Nobody reads these, and they have more to send than any buffer holds.
    endless = {"lease": client.open(), "reads": [{"table": ITEM}] * 1000, "fetch_count": 1, "batch_limit": 2**32 - 1}
    stalled = [client.start("Get", **endless) for _ in range(2)]
    for call in stalled:
        next(call)
    equal(answers(), False)
    stalled[0].cancel()
    eventually(answers)
    equal(ids([next(stalled[1])]), [2])


def check_taking_a_lease(client: Client) -> None:
    print(client.open(), end="")


def check_expired_lease(client: Client, lease: str) -> None:
    with refused(Status.ABORTED, "--lease-timeout"):
        client.get(lease, {})
    catalog = client.call("Open", lease=lease)
    equal((catalog.lease == lease, "--lease-timeout" in catalog.old_lease_fate), (False, True))


def check_renamed_table(client: Client, lease: str) -> None:
    with refused(Status.ABORTED, "renamed"):
        client.get(lease, {})


def main(proto: str, address: str, certificates: str, check: str, *arguments: str) -> None:
    globals()[f"check_{check}"](Client(Path(proto), address, Path(certificates)), *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
