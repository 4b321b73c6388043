"""What several commands print alike."""

from collections.abc import Iterable, Sequence

from ..report.text import table


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    print(f"\n{title}\n{table(headers, rows)}" if title else table(headers, rows))


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 or not usd else f"${usd:.4f}"


def cost(usd: float, calls: int, unpriced: int) -> str:
    if unpriced and unpriced == calls:
        return "cost unknown (no prices)"
    return dollars(usd) + (f" and {unpriced:,} calls of unknown price" if unpriced else "")
