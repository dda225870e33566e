"""Draws docs/speed.svg from the table in the README's section on speed. Run it after changing that table."""

import math
import re
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHART = ROOT / "docs/speed.svg"
WIDTH, LEFT, RIGHT, TOP, ROW = 820, 400, 780, 44, 34
TICKS = [0.5, 1, 2, 4, 8, 16, 32]


def ranges(readme: str) -> list[tuple[str, str, str, str]]:
    """The work, the peer, and the lowest and highest ratio."""
    return re.findall(r"^\| (.+) \| (.+) \| ([\d.]+) to ([\d.]+) \|$", readme, re.MULTILINE)


def position(ratio: float) -> float:
    if not TICKS[0] <= ratio <= TICKS[-1]:
        raise ValueError(f"a ratio of {ratio} is off the chart's axis")
    return round(LEFT + (RIGHT - LEFT) * math.log(ratio / TICKS[0], TICKS[-1] / TICKS[0]), 1)


def text(x: float, y: float, anchor: str, words: str, colour: str = "#222") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def chart(readme: str) -> str:
    rows = ranges(readme)
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}"',
        '  font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text((LEFT + RIGHT) / 2, 24, "middle", "Cotan's speed over its peer's on one thread, from worst case to best"),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{position(tick):g} {TOP}V{bottom}" stroke="{"#222" if tick == 1 else "#ddd"}"/>')
        parts.append(text(position(tick), bottom + 18, "middle", f"{tick:g}"))
    for row, (work, peer, lowest, highest) in enumerate(rows):
        y = TOP + ROW * (row + 0.5)
        start, end = position(float(lowest)), position(float(highest))
        parts += [
            text(LEFT - 24, y - 2, "end", work),
            text(LEFT - 24, y + 12, "end", peer, "#666"),
            f'<path d="M{start:g} {y:g}H{end:g}" stroke="#2166ac" stroke-width="10" stroke-linecap="round"/>',
            text(start - 9, y + 4, "end", lowest),
            text(end + 9, y + 4, "start", highest),
        ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(chart((ROOT / "README.md").read_text()))
