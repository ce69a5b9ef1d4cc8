"""Rows as Markdown."""

from collections.abc import Iterator, Mapping


def shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 9.95 else f"{value:.2g}" if abs(value) >= 1e-3 else "0"
    return "" if value is None else str(value)


def lines_of(row: Mapping[str, object], earlier: Mapping[str, object] | None) -> Iterator[str]:
    """With a heading, unless it has the columns of the row before."""
    if earlier is None or list(earlier) != list(row):
        yield from [""] if earlier else []
        yield "| " + " | ".join(row) + " |"
        yield "|---" * len(row) + "|"
    yield "| " + " | ".join(map(shown, row.values())) + " |"
