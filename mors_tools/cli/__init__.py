"""The `mors` command. Each subcommand is one Python call, imported only when it is used."""

import atexit
import gc
import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

import mors_core
from mors_core.errors import MorsError, unknown_name
from mors_tools.cli import course
from mors_tools.cli.options import DATA, READING, SPLIT, USERS, Text, option, taking
from mors_tools.cli.output import show, tell
from mors_tools.files.paths import check_output, user_path
from mors_tools.typed import printable

app = typer.Typer(
    help="Provider fairness in recommender systems: a book and a toolkit.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


Providers = Annotated[str, option("FILE|self", "item,provider[,group][,min_slots].")]
Seeds = Annotated[str, Option(metavar="A,B", help="Each seed gives a split of its own.")]
Parameters = Annotated[
    list[str] | None,
    option("NAME=VALUE", "Set a parameter; `mors parameters` lists them.", "-p", "--parameter"),
]
Sweep = Annotated[list[str] | None, option("NAME=A,B", "Try each of these values.")]
Metrics = Annotated[Text, option("A,B", "Only these metrics. Default: all.")]
Format = Annotated[
    Literal["table", "csv", "markdown", "latex"],
    Option("--format", help="csv has the metrics alone, for every seed and at full precision."),
]
Out = Annotated[Path, Option(metavar="DIR", help="The book goes to DIR/html.")]


def _pairs(given: list[str] | None, option: str) -> dict[str, Any]:
    pairs: dict[str, Any] = {}
    for text in given or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise MorsError(f"{option} {text} is not of the form NAME=VALUE.")
        name = name.replace("-", "_")
        if name in pairs:
            raise MorsError(
                f"{option} gives {name} twice, as {pairs[name]} and {value}. Give it once. "
                f"To try several values, use --sweep {name}=A,B."
            )
        pairs[name] = value
    return pairs


def _settings(given: list[str] | None) -> dict[str, Any]:
    """The -p values, checked and converted."""
    return mors_core.Settings.parse(_pairs(given, "-p")).model_dump(exclude_unset=True)


@app.command()
@taking(DATA)
def run(
    parameters: Parameters = None,
    seeds: Seeds = "0,1,2,3,4",
    chapters: Annotated[Text, option("A,B", "Execute only these chapters.")] = None,
    out: Out = Path("mors-out"),
    **data: Any,
) -> None:
    """Execute the chapters and build the book."""
    settings = _settings(parameters)
    print(mors_core.run_book(out, data, chapters=chapters, seeds=seeds, **settings))


@app.command()
def book(out: Out = Path("mors-out")) -> None:
    """Render the published edition. It needs no data."""
    print(mors_core.render_book(out))


@app.command()
@taking(DATA)
def compare(
    methods: Annotated[Text, option("A,B", "Default: the paper's five and the yardsticks.")] = None,
    protocol: Annotated[Text, option("NAME", "held-out or all-items. Default: both.")] = None,
    seeds: Seeds = "0",
    parameters: Parameters = None,
    sweep: Sweep = None,
    metrics: Metrics = None,
    style: Format = "table",
    figure: Annotated[Text, option("FILE", "Draw the trade-off, as .svg, .pdf or .png.")] = None,
    save: Annotated[Text, option("DIR", "Keep the splits, lists, metrics and settings.")] = None,
    scheduler: Annotated[Text, option("ADDRESS", "Run on this Dask cluster.")] = None,
    **data: Any,
) -> None:
    """Run methods on a data set and print their metrics."""
    from mors_tools.study.comparison import Plan
    from mors_tools.study.measuring import find_metrics

    # A mistake is refused before the data is read, which may take a while.
    settings, swept = _settings(parameters), _pairs(sweep, "--sweep")
    Plan.parse(methods, protocol, seeds, swept, settings)
    find_metrics(metrics)
    if figure:
        from mors_tools.report.style import figure_kind

        figure_kind(check_output(figure, data.values()))
    dataset = mors_core.load(**data)
    settings |= {"protocol": protocol, "seeds": seeds, "sweep": swept, "metrics": metrics}
    table = mors_core.compare(dataset, methods, scheduler=scheduler, save=save, **settings)
    show(table, style)
    if figure:
        mors_core.save_figure(table, figure)
        tell(f"Wrote {figure}.")


@app.command()
@taking(DATA)
def replay(
    methods: Annotated[str, Option(metavar="A,B", help="Any methods.")] = "ease,provider-welfare",
    rounds: Annotated[int, Option(metavar="N", help="How many lists each user gets.")] = 8,
    start_share: Annotated[float, Option(metavar="SHARE", help="Of ratings known at first.")] = 0.5,
    seeds: Seeds = "0",
    parameters: Parameters = None,
    style: Format = "table",
    **data: Any,
) -> None:
    """Recommend, reveal the real ratings of what was shown, refit, and repeat."""
    options: dict[str, Any] = _settings(parameters) | {"rounds": rounds, "start_share": start_share}
    show(mors_core.replay(mors_core.load(**data), methods, seeds=seeds, **options), style)


@app.command()
@taking(SPLIT | USERS | READING)
def audit(
    lists: Annotated[
        list[str], option("FILE", "user,item[,rank][,score][,method]. Repeat it for each model.")
    ],
    providers: Providers,
    parameters: Annotated[
        list[str] | None,
        option("NAME=VALUE", "k, relevant_from or min_score.", "-p", "--parameter"),
    ] = None,
    count_repeats: Annotated[
        bool, Option("--count-repeats", help="A test item that is in training too can be a hit.")
    ] = False,
    metrics: Metrics = None,
    style: Format = "table",
    report: Annotated[Text, option("FILE.html", "Also write a page with figures.")] = None,
    **data: Any,
) -> None:
    """Measure how providers fare in your own lists."""
    settings = _settings(parameters)
    known = ("k", "relevant_from", "min_score")
    for name in settings.keys() - known:
        raise unknown_name("parameter for audit", name, known)
    options: dict[str, Any] = {"count_repeats": count_repeats, "metrics": metrics, "report": report}
    show(mors_core.audit(lists, providers, **data, **options, **settings), style, report)


@app.command()
@taking(SPLIT | READING)
def rerank(
    scores: Annotated[str, option("FILE", "user,item,score, on any scale.")],
    providers: Providers,
    out: Annotated[Text, option("FILE", "Where to write the lists. Optional with --sweep.")] = None,
    validation: Annotated[
        Text, option("FILE", "Ratings that your model has not seen, to set the limits in hits.")
    ] = None,
    explain: Annotated[Text, option("FILE", "Where to write a row for each provider.")] = None,
    method: Annotated[str, Option(metavar="NAME", help="Any re-ranker.")] = "provider-welfare",
    parameters: Parameters = None,
    sweep: Sweep = None,
    seed: Annotated[int, Option(help="For methods that draw at random.")] = 0,
    style: Format = "table",
    **data: Any,
) -> None:
    """Make fairer lists from your own model's scores."""
    from mors_tools.files.writing import table_format, write_table

    if out is None and not sweep:
        raise MorsError("Give --out FILE for the lists, or --sweep to see the trade-off.")
    options: dict[str, Any] = _settings(parameters) | {
        "sweep": _pairs(sweep, "--sweep"),
        "validation": validation,
    }
    if explain:
        table_format(check_output(explain, [scores, providers, validation, *data.values()]))
        if out and user_path(out).resolve() == user_path(explain).resolve():
            raise MorsError("Give --out and --explain a file each.")
    result = mors_core.rerank(
        scores, providers, method=method, out=out, seed=seed, **data, **options
    )
    if explain:
        write_table(result.providers, explain)
    show(result, style, " and ".join(filter(None, [out, explain])))


app.command()(course.exercises)
app.command()(course.mark)


@app.command("parameters")
def list_parameters() -> None:
    """List every parameter that -p and --sweep take."""
    from textwrap import fill

    from mors_tools.study.settings import Settings

    for name, field in Settings.model_fields.items():
        default = "unset" if field.default is None else field.default
        print(f"{name} = {default} ({Settings.allowed(name)})")
        print(fill(str(field.description), 80, initial_indent="    ", subsequent_indent="    "))


@app.command()
def cache(
    action: Annotated[Literal["show", "clear"], Argument()] = "show",
    kernels: Annotated[bool, Option("--kernels", help="Clear the compiled kernels too.")] = False,
) -> None:
    """Show or clear the cache of results."""
    from mors_tools.cache import clear_cache, folder, size, size_bound

    if action == "clear":
        clear_cache(kernels=kernels)
    print(f"{folder()}: {size() / 2**30:.2f} of at most {size_bound() / 2**30:g} GB")


def _version(wanted: bool) -> None:
    if wanted:
        print(mors_core.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The libraries' objects last to the end, and searching them for garbage costs half a second.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="mors")
    except SystemExit as stop:
        if stop.code != 130:
            raise
        is_cached = sys.argv[1:2] in (["compare"], ["replay"], ["run"])
        advice = " Run it again to resume from the finished work." * is_cached
        print(f"Stopped.{advice}", file=sys.stderr, flush=True)
        # A normal exit would wait for threads that are still inside a kernel.
        os._exit(130)
    except (MorsError, OSError, MemoryError) as error:
        text = (
            "Out of memory. Use less data, or lower k, depth or reach."
            if isinstance(error, MemoryError)
            else str(error)
        )
        sys.exit("Error: " + "\n".join(map(printable, text.split("\n"))))
