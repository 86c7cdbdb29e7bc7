"""What a piece of work costs the whole lab."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from .lab import Lab


@dataclass(frozen=True)
class Cost:
    seconds: float
    wire_bytes: int
    machine_cpu_seconds: float


def _machine_cpu_seconds() -> float:
    user, nice, system, _idle, _iowait, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


class Meter:
    """Counts from its creation."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._bytes = lab.wire_bytes()
        self._cpu_seconds = _machine_cpu_seconds()
        self._began = time.monotonic()

    def read(self) -> Cost:
        seconds = time.monotonic() - self._began
        cpu_seconds = _machine_cpu_seconds() - self._cpu_seconds
        return Cost(seconds, self._lab.wire_bytes() - self._bytes, cpu_seconds)
