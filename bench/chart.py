"""The chart of compare.py's ratios."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

COLORS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"]


def draw_ratios(ratios: dict[str, list[float]], tables: list[str], job: str, path: Path) -> None:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    ax = figure.subplots()
    width = 0.8 / len(ratios)
    for index, (peer, values) in enumerate(ratios.items()):
        places = np.arange(len(tables)) + (index + 0.5) * width - 0.4
        bars = ax.bar(places, values, 0.9 * width, label=peer, color=COLORS[index])
        ax.bar_label(bars, fmt="%.1f", fontsize=7)
    ax.axhline(1, color="black", linewidth=0.8, linestyle="--", label="hornbeam")
    ax.set_xticks(range(len(tables)), tables, parse_math=False)
    ax.set_ylabel(f"time to {job}, over Hornbeam's")
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(ratios) + 1, frameon=False)
    figure.savefig(path, dpi=110)
