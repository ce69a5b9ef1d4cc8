"""Rows as Markdown for the terminal, and as CSV for the files in bench/results."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path


def shown(value: object, thousands: str = ",") -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:{thousands}.0f}" if abs(value) >= 9.95 else f"{value:.2g}" if abs(value) >= 1e-3 else "0"
    return "" if value is None else str(value)


def lines_of(row: Mapping[str, object], earlier: Mapping[str, object] | None) -> Iterator[str]:
    """With a heading, unless it has the columns of the row before."""
    if earlier is None or list(earlier) != list(row):
        yield from [""] if earlier else []
        yield "| " + " | ".join(row) + " |"
        yield "|---" * len(row) + "|"
    yield "| " + " | ".join(map(shown, row.values())) + " |"


def write_csv(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Replaces the file. Figures are rounded as in the printed table, and a column that a row lacks is left empty."""
    columns = dict.fromkeys(column for row in rows for column in row)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows([shown(row.get(column), thousands="") for column in columns] for row in rows)
