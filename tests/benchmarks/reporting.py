"""The result type of a benchmark, and timing."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class BenchmarkTable:
    """A table of measurements, with its title and method."""

    title: str
    method: str
    header: list[str]
    rows: list[list[str]]

    def format_markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
        return f"## {self.title}\n\n{self.method}\n\n{body}\n"


def measure_best_time(function: Callable[[], object], repeat_count: int = 3) -> float:
    """Return the shortest wall-clock time of `repeat_count` calls of `function`, in seconds."""
    times = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
