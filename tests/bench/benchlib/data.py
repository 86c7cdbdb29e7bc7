"""Data sets: plain dumps, or the generated shop."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from .command import note
from .lab import PROJECT, Lab


@dataclass(frozen=True)
class DataSet:
    """`name` is also the database's."""

    name: str
    script: Path
    scale: float = 1

    def load(self, lab: Lab) -> None:
        note(f"loading {self.name}")
        lab.empty_database("source", self.name)
        self.run_script(lab)
        # Otherwise the first tool to read the rows would pay for setting their hint bits.
        lab.sql("source", self.name, "VACUUM (FREEZE, ANALYZE)", "CHECKPOINT")

    def run_script(self, lab: Lab) -> None:
        reader = "zstd -dc" if self.script.suffix == ".zst" else "cat"
        psql = f"PGOPTIONS=--synchronous_commit=off psql -qX -v ON_ERROR_STOP=1 -v scale={self.scale} {self.name}"
        lab.start_shell("source", f"{reader} {shlex.quote(str(self.script))} | {psql}").expect(0)


def generated(scale: float) -> DataSet:
    return DataSet("shop", PROJECT / "deploy/sample.sql", scale)


def from_dump(path: Path) -> DataSet:
    return DataSet(re.sub(r"\W", "_", path.name.removesuffix(".zst").removesuffix(".sql")), path.resolve())


def from_folder(folder: Path) -> list[DataSet]:
    return [from_dump(path) for path in sorted([*folder.glob("*.sql"), *folder.glob("*.sql.zst")])]
