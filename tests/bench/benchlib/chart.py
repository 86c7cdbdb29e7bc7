"""A bar chart of speed-ups, as SVG."""

from dataclasses import dataclass
from math import ceil
from xml.sax.saxutils import escape

WIDTH = 760
LEFT, RIGHT, TOP, BOTTOM = 290, 170, 40, 30
ROW_HEIGHT, BAR_HEIGHT = 28, 16
TICK = 0.5
FASTER, SLOWER, INK, FAINT = "#2a6fb0", "#c2571a", "#222", "#ddd"


@dataclass(frozen=True)
class Bar:
    label: str
    seconds: float
    peer_seconds: float

    @property
    def speed_up(self) -> float:
        return self.peer_seconds / self.seconds


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(text)}</text>'


def draw(bars: list[Bar]) -> str:
    ticks = ceil(max(1, *(bar.speed_up for bar in bars)) / TICK)
    unit = (WIDTH - LEFT - RIGHT) / (ticks * TICK)
    bottom = TOP + ROW_HEIGHT * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + BOTTOM}" width="{WIDTH}"'
        f' font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(LEFT, TOP / 2, "The fastest peer's time, divided by Longhaul's"),
    ]
    for value in (tick * TICK for tick in range(ticks + 1)):
        x = LEFT + value * unit
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="{INK if value == 1 else FAINT}"/>')
        parts.append(_text(x, bottom + 18, f"{value:g}", "middle"))
    for row, bar in enumerate(bars):
        y = TOP + ROW_HEIGHT * row + (ROW_HEIGHT - BAR_HEIGHT) / 2
        baseline = y + BAR_HEIGHT - 3
        size = f'width="{bar.speed_up * unit:.0f}" height="{BAR_HEIGHT}"'
        parts.append(_text(LEFT - 10, baseline, bar.label, "end"))
        parts.append(f'<rect x="{LEFT}" y="{y:.0f}" {size} fill="{FASTER if bar.speed_up >= 1 else SLOWER}"/>')
        parts.append(_text(WIDTH - RIGHT + 15, baseline, f"{bar.peer_seconds:.2f} s / {bar.seconds:.2f} s"))
    return "\n".join([*parts, "</svg>\n"])
