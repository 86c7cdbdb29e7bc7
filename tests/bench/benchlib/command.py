"""What each benchmark does before and after its own work."""

import argparse
import os
import signal
import subprocess
import sys
from typing import Callable, Sequence

from .lab import PROJECT, Lab, Link, open_lab
from .process import Failure

INSTALL_AND_BUILD = """
source deploy/lib/packages.sh && source deploy/lib/build.sh && install_packages build bench && use_release &&
echo "$PATH"
"""


def make_parser(description: str | None, scale_help: str = "millions of rows to generate") -> argparse.ArgumentParser:
    epilog = "It needs root, and builds the optimised programs unless LONGHAUL_BIN names a folder that holds them."
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument("--scale", type=float, default=1, help=f"{scale_help} (default: %(default)s)")
    return parser


def note(text: str) -> None:
    """Progress goes to standard error, so that standard output holds results alone."""
    print(text, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned left, and the others right."""
    widths = [max(len(row[column]) for row in rows) for column in range(len(rows[0]))]
    for first, *others in rows:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip(), flush=True)


def _put_programs_on_path() -> None:
    result = subprocess.run(["bash", "-c", INSTALL_AND_BUILD], cwd=PROJECT, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        raise Failure("could not build the programs")
    os.environ["PATH"] = result.stdout.strip()


def run_in_lab(link: Link, work: Callable[[Lab], None]) -> None:
    """Builds, does the work in a lab that is then removed, and exits with status 1 if the work failed."""
    if os.geteuid() != 0:
        sys.exit("The emulated WAN is made of network namespaces, which need root. Run this with sudo.")
    for stop in signal.SIGTERM, signal.SIGHUP:
        signal.signal(stop, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith("PG") and name != "PGBIN"]:
        del os.environ[name]
    try:
        note("building")
        _put_programs_on_path()
        with open_lab(link) as lab:
            work(lab)
    except Failure as failure:
        sys.exit(f"failed: {failure}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
