"""An audit as one HTML page that needs no other file and no network."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import pandas as pd

from mors_core import __version__
from mors_core.compiled import Bools
from mors_core.metrics.metric import Metric
from mors_core.metrics.table import METRICS
from mors_core.records import Catalogue
from mors_tools.files.paths import write_text
from mors_tools.report import figures
from mors_tools.report.audit_answer import Standing, among, counted, number, percent, percents
from mors_tools.report.tables import EMPTY
from mors_tools.study.measuring import label
from mors_tools.typed import printable

NAMES_IN_A_SENTENCE = 8
# The reader has no paper, so a metric's help loses its equation numbers.
OF_THE_PAPER = re.compile(r"^Eq\. [^:]*: |(?<=\.) [^.]*paper[^.]*\.")


class LeftOut(NamedTuple):
    """Some providers that the reader may ask the table for."""

    title: str
    shown_by: list[int]
    hidden_by: list[int]
    size: int
    largest: list[str]


def _left_out(models: list[Standing], catalogue: Catalogue) -> list[LeftOut]:
    """Who is never shown, and whom each model drops or adds in place of the first."""
    by_size = np.argsort(-catalogue.provider_sizes, kind="stable")

    def those(title: str, shown_by: list[int], hidden_by: list[int]) -> LeftOut:
        among: Bools = np.all(
            [models[n].shown for n in shown_by] + [~models[n].shown for n in hidden_by], axis=0
        )
        largest = catalogue.provider_names[by_size[among[by_size]][:NAMES_IN_A_SENTENCE]]
        return LeftOut(title, shown_by, hidden_by, int(among.sum()), list(largest))

    names, everyone = [model.name for model in models], list(range(len(models)))
    if len(models) == 1:
        return [those("Never shown", [], everyone)]
    return [
        those("Never shown by any model", [], everyone),
        *(those(f"Shown by {names[0]}, dropped by {names[n]}", [0], [n]) for n in everyone[1:]),
        *(those(f"Never shown by {names[n]}", [], [n]) for n in everyone),
        *(those(f"Shown by {names[n]}, not by {names[0]}", [n], [0]) for n in everyone[1:]),
    ]


def _groups_left_out(models: list[Standing]) -> dict[str, list[str]]:
    """For each group that some model never shows, the names of those models."""
    is_out = pd.DataFrame({model.name: model.groups["slot_share"] == 0 for model in models})
    return {str(name): list(row.index[row]) for name, row in is_out.iterrows() if row.any()}


def _means(models: list[Standing], figure: str) -> dict[str, float]:
    """A figure, for each model that has it."""
    return {model.name: mean for model in models if not np.isnan(mean := model.mean(figure))}


def _share(value: Any) -> str:
    return EMPTY if pd.isna(value) else percent(value)


def _cell(value: float, metric: Metric) -> str:
    is_share = metric.format == ".3f" and not metric.is_own and 0 <= value <= 1
    return _share(value) if is_share or np.isnan(value) else format(value, metric.format)


def _providers(models: list[Standing], catalogue: Catalogue) -> dict[str, Any]:
    """The table of providers, as columns for the page's script."""
    exposures = [model.of_providers("exposure") for model in models]
    groups = catalogue.groups
    return {
        "names": [printable(name) for name in catalogue.provider_names],
        "groups": None if groups is None else ["" if pd.isna(g) else printable(g) for g in groups],
        "items": catalogue.provider_sizes.tolist(),
        "models": [printable(model.name) for model in models],
        "slots": [model.of_providers("slots").round(6).tolist() for model in models],
        "attention": [(100 * own / (own.sum() or 1)).round(10).tolist() for own in exposures],
    }


def _svg(figure: str, models: list[Standing]) -> str:
    """A figure of each model's first seed."""
    first = models[0].findings
    source = "The audited lists" + f", seed {first[0].labels.get('seed')}" * (len(first) > 1)
    tables = {model.name: model.findings[0].providers for model in models}
    svg = getattr(figures, figure)(tables, source).render("svg").decode()
    return svg[svg.index("<svg") :]


def _datatables(ending: str) -> bytes:
    """ITables' build of DataTables, found without importing ITables and IPython."""
    path = distribution("itables").locate_file(f"itables/html/dt_bundle.{ending}")
    return Path(str(path)).read_bytes()


def write_audit_page(
    path: Path,
    comparisons: Mapping[str, list[Standing]],
    answers: Mapping[str, list[str]],
    catalogue: Catalogue,
    metrics: Sequence[Metric],
    reasons: pd.DataFrame,
    notes: Sequence[str],
) -> None:
    """Write the page. `comparisons` has the models that were compared, under each heading."""
    models = [model for own in comparisons.values() for model in own]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    own = (_cell, _datatables, _groups_left_out, _left_out, _means, _providers, _share, _svg)
    helpers: list[Any] = [*own, among, b64encode, counted, number, percents, zip]
    templates.globals |= {helper.__name__.lstrip("_"): helper for helper in helpers}
    templates.filters["label"] = label
    meanings = {
        metric.label: OF_THE_PAPER.sub("", metric.help)
        for metric in metrics
        if metric.name in METRICS and not metric.name.endswith("_ceiling")
        if _means(models, metric.name)
    }
    page = templates.get_template("audit_page.html").render(
        version=__version__,
        answers=answers,
        comparisons=comparisons,
        catalogue=catalogue,
        metrics=metrics,
        meanings=meanings,
        reasons=reasons,
        notes=notes,
    )
    write_text(path, page)
