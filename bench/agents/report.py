"""Sums the samples, and writes them as a table and a chart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from statistics import median

from .measure import PASSES, Key, Samples
from .tasks import Task, floor


@dataclass(frozen=True)
class Figure:
    """The median, minimum and maximum, across the runs, of a sum over the tasks."""

    median: float
    low: float
    high: float


@dataclass(frozen=True)
class Row:
    label: str
    unit: str
    figures: dict[str, Figure]  # by pass
    charted: bool = False

    def value(self, name: str) -> str:
        return self._format(self.figures[name].median) + self.unit

    def change(self, name: str) -> str:
        baseline = self.figures.get("baseline")
        if name == "baseline" or baseline is None or baseline.median <= 0:
            return ""
        return f"{self.figures[name].median / baseline.median - 1:+.0%}"

    def cell(self, name: str) -> str:
        if name not in self.figures:
            return ""
        low, high = self.figures[name].low, self.figures[name].high
        spread = f"({self._format(low)} to {self._format(high)})" if low != high else ""
        return " ".join(filter(None, [self.value(name), spread, self.change(name)]))

    def _format(self, value: float) -> str:
        return f"{value:,.2f}" if self.unit else f"{value:,.0f}"


def summarise(samples: dict[Key, Samples], tasks: list[Task]) -> list[Row]:
    def own(metric: str) -> Callable[[Task, str], list[float]]:
        return lambda task, name: getattr(samples.get((task.name, name), Samples()), metric)

    def above_floor(task: Task, name: str) -> list[float]:
        # The cold pass uses the warm pass's floor, so that starting a daemon counts against it.
        idle = own("execve")(floor(task.tree), "warm" if name == "cold" else name)
        return [count - median(idle) for count in own("execve")(task, name) if idle]

    def row(
        label: str,
        among: list[Task],
        values: Callable[[Task, str], list[float]],
        unit: str = "",
        charted: bool = False,
    ) -> Row:
        figures = {}
        for name in PASSES:
            runs = zip(*(values(task, name) for task in among), strict=True)
            if sums := [sum(run) for run in runs]:
                figures[name] = Figure(median(sums), min(sums), max(sums))
        return Row(label, unit, figures, charted)

    kernel, small = ([task for task in tasks if task.tree == t] for t in ("kernel", "small"))
    reading = [task for task in tasks if not task.writes]
    rows = [
        row("Wall time, kernel tasks", kernel, own("seconds"), " s", charted=True),
        row("Wall time, small-tree tasks", small, own("seconds"), " s", charted=True),
        row("execve, in all", tasks, own("execve")),
        row("execve above the floor", tasks, above_floor),
        row("execve above the floor, reading tasks", reading, above_floor, charted=True),
        row("Turns", tasks, own("turns")),
        row("Input tokens", tasks, own("input_tokens"), charted=True),
        row("Tokens in tools' replies", tasks, own("reply_tokens"), charted=True),
        row("Output tokens", tasks, own("output_tokens")),
    ]
    return [each for each in rows if each.figures]


def _markdown(header: Sequence[str], lines: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, ["---"] * len(header), *lines])


def table(rows: list[Row], samples: dict[Key, Samples]) -> str:
    """Returns the sums, and then each task's medians."""
    passes = [name for name in PASSES if any(name in row.figures for row in rows)]
    sums = _markdown(["", *passes], [[row.label, *map(row.cell, passes)] for row in rows])

    def medians(task: str, metric: str) -> str:
        values = (getattr(samples.get((task, name), Samples()), metric) for name in passes)
        digits = 2 if metric == "seconds" else 0
        return " / ".join(f"{median(each):.{digits}f}" if each else "-" for each in values)

    metrics = ["seconds", "execve", "turns", "input_tokens", "reply_tokens"]
    names = dict.fromkeys(task for task, _ in samples)
    lines = [[task, *(medians(task, metric) for metric in metrics)] for task in names]
    header = [" / ".join(passes), *(metric.replace("_", " ") for metric in metrics)]
    return f"{sums}\n{_markdown(header, lines)}"


_BARS = {
    "baseline": ("own tools", "#8c959f"),
    "cold": ("mcp-cli, cold", "#80b8f5"),
    "warm": ("mcp-cli, warm", "#0969da"),
}
_WIDTH, _BAR_LEFT, _BAR_WIDTH, _LINE = 620, 120, 360, 18


def chart(title: str, rows: list[Row]) -> str:
    """Returns an SVG with a group of bars for each headline figure."""
    y = 28
    shapes = [f'<text x="16" y="{y}" font-size="15" font-weight="bold">{escape(title)}</text>']
    for row in (row for row in rows if row.charted):
        y += _LINE + 12
        shapes.append(f'<text x="16" y="{y}" font-weight="bold">{escape(row.label)}</text>')
        longest = max(1e-9, *(figure.median for figure in row.figures.values()))
        for name, figure in row.figures.items():
            y += _LINE
            label, colour = _BARS[name]
            width = max(1, round(_BAR_WIDTH * figure.median / longest))
            change = f" ({row.change(name)})" if row.change(name) else ""
            shapes += [
                f'<text x="16" y="{y}">{label}</text>',
                f'<rect x="{_BAR_LEFT}" y="{y - 11}" width="{width}" height="14" fill="{colour}"/>',
                f'<text x="{_BAR_LEFT + width + 6}" y="{y}">{row.value(name)}{change}</text>',
            ]
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{y + _LINE}" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">'
    )
    background = '<rect width="100%" height="100%" rx="6" fill="#ffffff"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])
