"""Run benchmarks and print their tables. --write updates those in docs/results.md."""

import argparse
import os
import pkgutil
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

BENCHMARK_DIRECTORY = Path(__file__).parent
RESULTS_PATH = BENCHMARK_DIRECTORY.parents[1] / "docs" / "results.md"
BENCHMARK_NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(BENCHMARK_DIRECTORY)])
    if "\ndef run_benchmark(" in (BENCHMARK_DIRECTORY / f"{module.name}.py").read_text("utf-8")
    and module.name[0] != "_"
]


def update_manual(table) -> None:
    """Replace the section of docs/results.md that has the table's title, if there is one."""
    section = re.compile(rf"^## {re.escape(table.title)}\n.*?(?=\n## |\Z)", re.S | re.M)
    page = section.sub(lambda _: table.format_markdown(), RESULTS_PATH.read_text("utf-8"))
    RESULTS_PATH.write_text(page, "utf-8")


def main() -> int:
    parser = argparse.ArgumentParser("./run bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of: {', '.join(BENCHMARK_NAMES)}"
    )
    parser.add_argument(
        "--data", type=Path, help="the directory of public data sets; see docs/results.md"
    )
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARK_NAMES):
        parser.error(
            f"no benchmark is called {unknown.pop()}; choose from {', '.join(BENCHMARK_NAMES)}"
        )
    if len(args.names) != 1:  # each in a process of its own, so that none warms up another
        options = ["--write"] * args.write + (["--data", str(args.data)] if args.data else [])
        command = [sys.executable, "-P", "-m", __package__]
        return max(
            subprocess.call([*command, name, *options]) for name in args.names or BENCHMARK_NAMES
        )
    # One thread for us and for every peer, and none of the user's cache or saved work.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", OMP_THREAD_LIMIT="1")
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CONTOURMAP_HOME=home, CONTOURMAP_CACHE=home)
        tables = import_module(f"{__package__}.{args.names[0]}").run_benchmark(args.data)
    if not tables:
        print(f"{args.names[0]}: skipped, as it needs --data\n")
    for table in tables:
        print(table.format_markdown())
        if args.write:
            update_manual(table)
    return 0


if __name__ == "__main__":
    sys.exit(main())
