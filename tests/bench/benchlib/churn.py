"""Updates, deletes and inserts a share of any database's rows at random, and keeps its constraints true."""

from dataclasses import dataclass

from .lab import Lab

# Each table, whether others refer to it, and an assignment to its last column that no constraint or index names.
TABLES = """
SELECT c.oid::regclass, EXISTS (SELECT FROM pg_constraint WHERE confrelid = c.oid), (
    SELECT format(CASE typcategory WHEN 'S' THEN '%1$I = reverse(%1$I)' ELSE '%1$I = %1$I + 1' END, attname)
    FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = c.oid AND attnum > 0 AND attgenerated = '' AND typcategory IN ('S', 'N')
        AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND attnum = ANY (conkey))
        AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND attnum = ANY (indkey))
    ORDER BY attnotnull DESC, attnum DESC LIMIT 1)
FROM pg_class c WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY relname
"""


@dataclass(frozen=True)
class Table:
    name: str
    referenced: bool
    assignment: str


class Churn:
    """A third of the share goes to each kind of change. Tables that others refer to are only updated."""

    def __init__(self, lab: Lab, database: str, share: float) -> None:
        self._lab = lab
        self._database = database
        self._share = share
        self._rounds = 0
        lines = (line.split("|") for line in lab.sql("source", database, TABLES).splitlines())
        self._tables = [Table(name, referenced == "t", assignment) for name, referenced, assignment in lines]

    def _run(self, statements: list[str]) -> list[str]:
        self._rounds += 1
        return self._lab.sql("source", self._database, f"SET seed = {1 / self._rounds}", *statements).split()

    def _held_file(self, table: Table) -> str:
        return f"{self._lab.folder}/held-{self._tables.index(table)}"

    def hold_back(self) -> None:
        """Takes out the rows that `apply` inserts, so that they are as real as the others. Call it before the copy."""
        deletion = f"WHERE random() < {self._share / 3} RETURNING *"
        leaves = [table for table in self._tables if not table.referenced]
        moves = [f"\\copy (DELETE FROM ONLY {table.name} {deletion}) TO '{self._held_file(table)}'" for table in leaves]
        self._run([*moves, "VACUUM (FREEZE)", "CHECKPOINT"])

    def apply(self) -> int:
        """Returns the number of rows that it touched."""
        changes, insertions, inserted = [], [], 0
        for table in self._tables:
            chosen = f"WHERE random() < {self._share if table.referenced else self._share / 3}"
            if table.assignment:
                changes.append(f"UPDATE ONLY {table.name} SET {table.assignment} {chosen}")
            if not table.referenced:
                changes.append(f"DELETE FROM ONLY {table.name} {chosen}")
                insertions.append(f"\\copy {table.name} FROM '{self._held_file(table)}'")
                with open(self._held_file(table), "rb") as held:
                    inserted += sum(1 for _ in held)
        counted = [f"WITH changed AS ({change} RETURNING 1) SELECT count(*) FROM changed" for change in changes]
        return sum(map(int, self._run([*counted, *insertions]))) + inserted
