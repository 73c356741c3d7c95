"""A measured figure beside its targets, and the table of them."""
import statistics
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass
class Row:
    measure: str
    samples: Sequence[float]  # One for each round.
    detail: str = ""
    must: float | None = None
    aim: float | None = None
    unit: str = "×"
    higher_is_better: bool = False
    best: float | None = None  # From each contender's least disturbed round.

    @property
    def value(self) -> float:
        return statistics.median(self.samples)

    def meets(self, target: float) -> bool:
        return self.value >= target if self.higher_is_better else self.value <= target


def ratio(measure: str, top: Sequence[float], bottom: Sequence[float], unit: str,
          must: float | None = None, aim: float | None = None,
          higher_is_better: bool = False) -> Row:
    """Divides round by round, so that a slow spell of the machine cancels out."""
    detail = f"{number(statistics.median(top))} / {number(statistics.median(bottom))} {unit}"
    return Row(measure, [a / b for a, b in zip(top, bottom)], detail, must, aim,
               higher_is_better=higher_is_better, best=min(top) / min(bottom))


def added_ratio(measure: str, top: tuple[Sequence[float], Sequence[float]],
                bottom: tuple[Sequence[float], Sequence[float]],
                must: float | None = None, aim: float | None = None) -> Row:
    """Of the time that two tools add. Each is given as its seconds with and without."""
    ours, theirs = ([a - b for a, b in zip(*pair)] for pair in (top, bottom))
    row = ratio(measure, ours, theirs, "s", must, aim)
    row.best = (min(top[0]) - min(top[1])) / (min(bottom[0]) - min(bottom[1]))
    return row


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def render(rows: Sequence[Row]) -> str:
    def target(row: Row, value: float | None) -> str:
        return "" if value is None else f"{value:g} {'met' if row.meets(value) else 'MISSED'}"

    cells = [["measure", "median", "quiet", "range", "from", "must", "aim"]] + [
        [row.measure, number(row.value) + row.unit, "" if row.best is None else number(row.best),
         f"{number(min(row.samples))}-{number(max(row.samples))}" if len(row.samples) > 1 else "",
         row.detail, target(row, row.must), target(row, row.aim)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in cells)
