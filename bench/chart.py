"""Draws the headline rows of run.py's JSON. Needs matplotlib. usage: chart.py JSON SVG [PLACE]"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

WAYS = {  # colours that colour-blind readers can tell apart
    "TorchMetrics, checks off": ("#D55E00", "o"),
    "TorchEval": ("#E69F00", "s"),
    "ATen": ("#0072B2", "D"),
    ".item()": ("#56B4E9", "x"),
    "torch.compile": ("#009E73", "^"),
}


def main() -> None:
    place = sys.argv[3] if len(sys.argv) > 3 else "cpu, 1"
    rows = json.loads(Path(sys.argv[1]).read_text())["headline"]
    rows = [row for row in rows if row["place"] == place and "NaN" not in row["case"]]
    labels = list(dict.fromkeys(f"{row['case']}: {row['shape']}" for row in rows))
    plt.rcParams.update({"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": ""})
    figure, axes = plt.subplots(figsize=(8, 4.8), layout="constrained")
    for way, (colour, marker) in WAYS.items():
        ratios = [row["times ours"] for row in rows if row["way"] == way]
        axes.plot(ratios, labels, marker, color=colour, label=way, markersize=5)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xscale="log", xlabel=f"Time of an update, as a multiple of syncless's ({place.replace('cpu,', 'CPU threads:')})"
    )
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.invert_yaxis()
    axes.grid(color="#dddddd")
    figure.legend(loc="outside upper center", ncols=len(WAYS), frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None})


if __name__ == "__main__":
    main()
