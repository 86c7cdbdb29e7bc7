"""Other ways to copy a database, as shell scripts for the two sites. Each ends with analyzed tables."""

import re
from dataclasses import dataclass

from .lab import SOURCE_ADDRESS, TARGET_ADDRESS, Link

NAMES = "zstd-LEVEL, pg_dump, pgcopydb, pgloader"
PIPE_PORT = 7099


@dataclass(frozen=True)
class Scripts:
    target: str
    source: str | None = None


def peer(name: str) -> str:
    """Checks a name from the command line."""
    scripts(name, "", "")
    return name


def default_peers(link: Link) -> list[str]:
    """Those that could be the fastest. The ones that speak SQL across the link need a fast and short one."""
    if link.mbit < 500:
        return ["zstd-3", "zstd-9", "zstd-12"]
    return ["zstd-1", "zstd-3", *(["pg_dump", "pgcopydb"] if link.round_trip_ms < 10 else [])]


def scripts(name: str, database: str, scratch_folder: str) -> Scripts:
    far = f"postgresql://postgres@{SOURCE_ADDRESS}/{database}"
    near = f"postgresql://postgres@{TARGET_ADDRESS}/{database}"
    analyze = f"vacuumdb -q --analyze-only {database}"
    restore = f"psql -qX -v ON_ERROR_STOP=1 {database}; {analyze}"

    # The best a careful administrator does by hand: no resume, no error handling, no encryption.
    if level := re.fullmatch(r"zstd-(\d+)", name):
        listen = f"socat -u - TCP-LISTEN:{PIPE_PORT},bind={SOURCE_ADDRESS},reuseaddr"
        connect = f"socat -u TCP:{SOURCE_ADDRESS}:{PIPE_PORT},retry=100,interval=0.01 -"
        return Scripts(f"{connect} | zstd -qd | {restore}", f"pg_dump {database} | zstd -q -{level[1]} | {listen}")
    if name == "pg_dump":
        return Scripts(f"pg_dump {far} | {restore}")
    if name == "pgcopydb":
        tuning = "--table-jobs 4 --index-jobs 2 --split-tables-larger-than 50MB"
        return Scripts(f"pgcopydb clone --dir '{scratch_folder}' --source {far} --target {near} {tuning}")
    if name == "pgloader":
        return Scripts(f"pgloader --root-dir '{scratch_folder}' {far} {near}; {analyze}")
    raise ValueError(name)
