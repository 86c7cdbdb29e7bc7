"""Longhaul's agents in the lab."""

import signal

from .lab import SOURCE_ADDRESS, Lab
from .process import Process, output_of, wait_until

SERVE_PORT = 7543


class Agents:
    """A source agent that serves one database, and copies into the target's database of the same name."""

    def __init__(self, lab: Lab, database: str) -> None:
        self._lab = lab
        self._database = database
        self._tls = lab.folder / "tls"
        if not self._tls.exists():
            output_of("longhaul-source", "pair", "--host", SOURCE_ADDRESS, "--out", self._tls)
        self.source = self._start_source()

    def _start_source(self) -> Process:
        flags = ["--db", self._lab.uri("source", self._database), "--tls", str(self._tls / "source")]
        source = self._lab.start(
            "source", "longhaul-source", "serve", "--listen", f"{SOURCE_ADDRESS}:{SERVE_PORT}", *flags
        )
        wait_until(lambda: "serving export" in source.output() or not source.running(), 60)
        if "serving export" not in source.output():
            raise source.failure("does not serve")
        return source

    def restart_source(self) -> None:
        self.source.stop(signal.SIGKILL)
        self.source = self._start_source()

    def stop_source(self) -> None:
        self.source.stop(signal.SIGTERM)

    def start_copy(self, *flags: str) -> Process:
        return self.start_target("copy", *flags)

    def start_target(self, command: str, *flags: str, port: int = SERVE_PORT) -> Process:
        link = ["--from", f"{SOURCE_ADDRESS}:{port}", "--tls", str(self._tls / "target")]
        local = ["--db", self._lab.uri("target", self._database), "--log-dir", str(self._lab.folder / "logs")]
        return self._lab.start("target", "longhaul-target", command, *link, *local, *flags)
