"""The two sites and the link between them, through the wanlab script."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Literal

from .process import Failure, Process, output_of

Site = Literal["source", "target"]
SITES: list[Site] = ["source", "target"]

PROJECT = Path(__file__).resolve().parents[3]
WANLAB = PROJECT / "tests/bench/wanlab"
SOURCE_ADDRESS = "10.99.0.1"
TARGET_ADDRESS = "10.99.0.2"


@dataclass(frozen=True)
class Link:
    mbit: int
    round_trip_ms: float
    loss_percent: float = 0

    def arguments(self) -> list[str]:
        return [str(self.mbit), str(self.round_trip_ms), str(self.loss_percent)]

    def __str__(self) -> str:
        loss = f", {self.loss_percent:g}% loss" if self.loss_percent else ""
        return f"{self.mbit} Mbit/s, {self.round_trip_ms:g} ms{loss}"


HEADLINE_LINK = Link(20, 80)


def link(text: str) -> Link:
    """Parses MBIT,RTT_MS[,LOSS_PERCENT]."""
    mbit, *rest = text.split(",")
    return Link(int(mbit), *map(float, rest))


class Lab:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._processes: list[Process] = []

    def set_link(self, new: Link) -> None:
        output_of(WANLAB, "link", *new.arguments())

    def set_black_hole(self, black_hole: bool) -> None:
        output_of(WANLAB, "cut" if black_hole else "mend")

    def wire_bytes(self) -> int:
        return int(output_of(WANLAB, "bytes"))

    def pg_ctl(self, site: Site, *arguments: str) -> None:
        output_of(WANLAB, "pg_ctl", site, *arguments)

    def uri(self, site: Site, database: str) -> str:
        """Leads through the server's socket, so it works from anywhere and never crosses the link."""
        return f"postgresql:///{database}?host={self.folder / site}&user=postgres"

    def sql(self, site: Site, database: str, *statements: str) -> str:
        commands = [f"--command={statement}" for statement in statements]
        return output_of("psql", "-qAtX", "-v", "ON_ERROR_STOP=1", *commands, self.uri(site, database))

    def drop_database(self, site: Site, database: str) -> None:
        self.sql(site, "postgres", f'DROP DATABASE IF EXISTS "{database}" (FORCE)')

    def empty_database(self, site: Site, database: str) -> None:
        self.drop_database(site, database)
        self.sql(site, "postgres", f'CREATE DATABASE "{database}"', "CHECKPOINT")

    def differences(self, database: str) -> str:
        """What tests/same finds between the sites. Empty if they are the same."""
        command = [str(PROJECT / "tests/same"), self.uri("source", database), self.uri("target", database)]
        result = subprocess.run(command, capture_output=True, text=True)
        return (result.stdout + result.stderr or "no comparison") if result.returncode else ""

    def assert_same(self, database: str) -> None:
        if differences := self.differences(database):
            raise Failure(f"the copy of {database} differs from its source:\n{differences}")

    def start(self, site: Site, *command: str) -> Process:
        log = self.folder / f"{len(self._processes)}.log"
        self._processes.append(Process(" ".join(command), [str(WANLAB), "at", site, *command], log))
        return self._processes[-1]

    def start_shell(self, site: Site, script: str) -> Process:
        return self.start(site, "bash", "-eo", "pipefail", "-c", script)

    def kill_all(self) -> None:
        for process in self._processes:
            process.kill_group()


@contextmanager
def open_lab(first_link: Link) -> Iterator[Lab]:
    name = os.environ.setdefault("WANLAB", f"longhaul-bench-{os.getpid()}")
    os.environ["TMPDIR"] = tempfile.gettempdir()
    lab = Lab(Path(tempfile.gettempdir(), name))
    if lab.folder.exists():
        raise Failure(f"{lab.folder} exists. Take that lab down, or set WANLAB to another name.")
    try:
        output_of(WANLAB, "up", *first_link.arguments())
        yield lab
    finally:
        lab.kill_all()
        output_of(WANLAB, "down")
