"""Background commands, and what they cost."""

import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable


class Failure(Exception):
    """A wrong result or a hang. The message is for the user."""


@dataclass(frozen=True)
class Usage:
    """The CPU time of a command and its children, and the peak memory of the largest of them."""

    cpu_seconds: float = 0
    peak_bytes: int = 0


def wait_until(condition: Callable[[], bool], seconds: float, pause_seconds: float = 0.01) -> bool:
    """Returns whether the condition came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause_seconds)
    return True


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"{' '.join(map(str, command))} ended with status {result.returncode}:\n{result.stderr}")
    return result.stdout.strip()


class Process:
    """A command in a process group of its own, with its output in a file."""

    def __init__(self, name: str, command: list[str], log: Path) -> None:
        self.name = name
        self.usage = Usage()
        self._log = log
        with log.open("w") as output:
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )

    def running(self) -> bool:
        if self._child.returncode is None:
            pid, status, used = os.wait4(self._child.pid, os.WNOHANG)
            if pid:
                self._child.returncode = os.waitstatus_to_exitcode(status)
                self.usage = Usage(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
        return self._child.returncode is None

    def wait(self, seconds: float = 3600) -> int:
        """Returns the exit status, or minus the signal that ended it."""
        if not wait_until(lambda: not self.running(), seconds):
            raise self.failure(f"still runs after {seconds:.0f} s")
        return self._child.returncode

    def expect(self, *statuses: int) -> None:
        if self.wait() not in statuses:
            raise self.failure(f"ended with status {self.wait()}")

    def stop(self, how: signal.Signals, seconds: float = 60) -> int:
        """Signals the command alone, and waits for its end."""
        if self.running():
            os.kill(self._child.pid, how)
        return self.wait(seconds)

    def kill_group(self) -> None:
        if self.running():
            os.killpg(self._child.pid, signal.SIGKILL)
        self.wait()

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def failure(self, what: str) -> Failure:
        return Failure("\n".join([f"{self.name} {what}. Its last lines:", *self.output().splitlines()[-25:]]))
