"""A source database that never rests, and the check that a copy of it is one snapshot."""

import math

from .data import generated
from .lab import Lab, Site
from .process import Failure, Process, output_of

ACCOUNTS_PER_BRANCH = 100_000
TELLERS_PER_BRANCH = 10
TRANSACTIONS_PER_SECOND = 50
STATIC_TABLES = ["customers", "products", "orders", "order_lines"]

# Each pgbench transaction adds one amount to an account, a teller and a branch, and records it in the history.
UNBALANCED = """
SELECT count(*) FROM pgbench_{table}
FULL JOIN (SELECT {letter}id, sum(delta) AS total FROM pgbench_history GROUP BY 1) history USING ({letter}id)
WHERE {letter}balance IS DISTINCT FROM coalesce(total, 0)
"""
FINGERPRINT = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {rows} t"
# For a copy, so that sync has work in the tables and large objects that do not change at the source.
DAMAGE = """
DELETE FROM order_lines WHERE random() < 0.001;
UPDATE orders SET note = 'damaged' WHERE random() < 0.001;
INSERT INTO products (title) VALUES ('extra');
SELECT lo_put(min(oid), 0, 'damaged') FROM pg_largeobject_metadata
"""
LARGE_OBJECTS = "(SELECT oid, md5(lo_get(oid)) FROM pg_largeobject_metadata)"


class Workload:
    """pgbench's tables under pgbench and VACUUM, beside a shop and large objects that do not change."""

    def __init__(self, lab: Lab, scale: float) -> None:
        shop = generated(scale)
        shop.load(lab)
        self.database = shop.name
        self._lab = lab
        self._branches = math.ceil(scale)
        self._processes: list[Process] = []
        lab.start("source", "pgbench", "-iq", f"--scale={self._branches}", "--foreign-keys", self.database).expect(0)
        self._sql(
            "source", "SELECT lo_from_bytea(0, repeat(md5(n::text), n * 100)::bytea) FROM generate_series(1, 20) n"
        )
        self._static = self._describe_static("source")
        self.start()

    def start(self) -> None:
        """Starts the writers, also after their server has crashed."""
        for process in self._processes:
            process.kill_group()
        pgbench = f"pgbench --no-vacuum --client=2 --rate={TRANSACTIONS_PER_SECOND} --time=1000000 {self.database}"
        vacuum = f"while sleep 2; do vacuumdb -q {self.database}; done"
        self._processes = [self._lab.start_shell("source", script) for script in (pgbench, vacuum)]

    def _sql(self, site: Site, statement: str) -> str:
        return self._lab.sql(site, self.database, statement)

    def history_rows(self, site: Site) -> int:
        return int(self._sql(site, "SELECT count(*) FROM pgbench_history"))

    def damage_copy(self) -> None:
        self._sql("target", DAMAGE)

    def _describe_static(self, site: Site) -> dict[str, str]:
        parts = {rows: self._sql(site, FINGERPRINT.format(rows=rows)) for rows in [*STATIC_TABLES, LARGE_OBJECTS]}
        parts["the sequences"] = self._sql(
            site, "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = 'public' ORDER BY 1"
        )
        dump = output_of("pg_dump", "--schema-only", "-N", "longhaul", self._lab.uri(site, self.database))
        parts["the schema"] = "\n".join(line for line in dump.splitlines() if not line.startswith("\\"))
        return parts

    def check_copy(self, history_rows_before: int) -> None:
        """`history_rows_before` is what the source held before the copy began."""
        for process in self._processes:
            if not process.running():
                raise process.failure("has stopped")
        for name, description in self._describe_static("target").items():
            if description != self._static[name]:
                raise Failure(f"the copy differs from the source in {name}")
        for table, per_branch in ("accounts", ACCOUNTS_PER_BRANCH), ("tellers", TELLERS_PER_BRANCH), ("branches", 1):
            rows = self._branches * per_branch
            counts = self._sql("target", f"SELECT count(*), count(DISTINCT {table[0]}id) FROM pgbench_{table}")
            if counts != f"{rows}|{rows}":
                raise Failure(f"pgbench_{table} has {counts} rows and keys, not {rows}")
            if wrong := int(self._sql("target", UNBALANCED.format(table=table, letter=table[0]))):
                raise Failure(f"{wrong} balances of pgbench_{table} disagree with the history")
        if not history_rows_before <= self.history_rows("target") <= self.history_rows("source"):
            raise Failure("the copy's history is not that of any moment since the copy began")
