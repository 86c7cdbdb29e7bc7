"""One timed job by Longhaul or by a peer, and the bare reading that comparisons are set against."""

import shlex
import tempfile
from dataclasses import dataclass

from . import peers
from .agents import Agents
from .command import note
from .lab import SITES, Lab
from .meter import Cost, Meter
from .process import Failure, Usage

COPY_ALL = """
SELECT format('COPY %s TO STDOUT;', oid::regclass) FROM pg_class
WHERE relkind = 'r' AND (relnamespace = 'public'::regnamespace OR relname = 'pg_largeobject')
"""


@dataclass(frozen=True)
class Result:
    cost: Cost
    source: Usage
    target: Usage


def run_longhaul(lab: Lab, database: str, command: str, *flags: str, status: int = 0) -> Result:
    """The caller checks what it left at the target."""
    agents = Agents(lab, database)
    meter = Meter(lab)
    target = agents.start_target(command, *flags)
    target.expect(status)
    cost = meter.read()
    agents.stop_source()
    return Result(cost, agents.source.usage, target.usage)


def run_peer(lab: Lab, database: str, name: str) -> Result | None:
    """A peer that fails does not stop the benchmark. The caller checks what it left at the target."""
    scripts = peers.scripts(name, database, tempfile.mkdtemp(dir=lab.folder))
    meter = Meter(lab)
    source = lab.start_shell("source", scripts.source) if scripts.source else None
    target = lab.start_shell("target", scripts.target)
    try:
        target.expect(0)
        cost = meter.read()
        if source:
            source.expect(0)
    except Failure as failure:
        note(str(failure))
        lab.kill_all()
        return None
    return Result(cost, source.usage if source else Usage(), target.usage)


def read_both_sides(lab: Lab, database: str) -> Cost:
    """A COPY of every table to nowhere, at both sites at once."""
    script = lab.folder / "copy-all.sql"
    script.write_text(lab.sql("source", database, COPY_ALL))
    reading = f"psql -qX -v ON_ERROR_STOP=1 -f {shlex.quote(str(script))} {database} >/dev/null"
    meter = Meter(lab)
    for reader in [lab.start_shell(site, reading) for site in SITES]:
        reader.expect(0)
    return meter.read()
