"""Run one of the papers' experiments, or list them."""

import argparse

from contourmap.core.errors import InputError
from contourmap.core.experiments.definitions import Report
from contourmap.core.experiments.registry import EXPERIMENTS, get_experiment
from contourmap.core.io.outputs import FIGURE_SUFFIXES, check_output_path
from contourmap.viewer.cli.output import add_output_options, format_table, print_json, show_progress
from contourmap.viewer.model.theme import DARK_THEME, LIGHT_THEME
lazy from contourmap.viewer.rendering.charts import create_report_figure
lazy from contourmap.viewer.rendering.output import ensure_application, save_figure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="leave out to list the experiments")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_output_options(parser, "save the figure as .png, .svg or .pdf")
    parser.add_argument("--dark", action="store_true", help="draw the figure on a dark background")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not tables")


def run_command(args: argparse.Namespace) -> int:
    if args.name is None:
        if args.output:
            raise InputError(f"name an experiment to draw; choose from {', '.join(EXPERIMENTS)}")
        _list_experiments(args.json)
        return 0
    if args.output:
        check_output_path(args.output, FIGURE_SUFFIXES, force=args.force)
    if args.seed < 0:
        raise InputError(f"the seed is {args.seed}; choose a whole number from 0 up")
    with show_progress(args.name) as progress:
        report = get_experiment(args.name).run(args.seed, progress)
    if args.output:  # first, since a closed pipe ends the command
        ensure_application()
        save_figure(
            args.output,
            create_report_figure(report, DARK_THEME if args.dark else LIGHT_THEME),
            force=args.force,
        )
    print(report.format_json() if args.json else _format_text(report))
    return 0


def _list_experiments(as_json: bool) -> None:
    width = max(map(len, EXPERIMENTS))
    for name, experiment in EXPERIMENTS.items():
        if as_json:
            print_json({"name": name, "summary": experiment.summary})
        else:
            print(f"{name:{width}}  {experiment.summary}")


def _format_text(report: Report) -> str:
    tables = [f"{t.title}\n{format_table(list(t.header), t.format_rows())}" for t in report.tables]
    return "\n\n".join([f"{report.title}\n{report.finding}", *tables])
