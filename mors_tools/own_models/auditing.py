"""How providers fare in lists made by any model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path

import pandas as pd

from mors_core.errors import MorsError
from mors_core.metrics.metric import Metric
from mors_core.records import Catalogue
from mors_tools.files.columns import Reading
from mors_tools.files.ids import all_ids, ids_in
from mors_tools.files.paths import check_output
from mors_tools.files.tables import Source
from mors_tools.files.users import read_user_groups
from mors_tools.own_models.checking import examine, problems
from mors_tools.own_models.joining import Background
from mors_tools.own_models.results import reasons_frame, stacked
from mors_tools.own_models.submitted import Model, Sources, named, read_models
from mors_tools.own_models.terms import Comparison, comparisons
from mors_tools.report.audit_answer import Finding, answer, standings
from mors_tools.study.breakdowns import group_table, history_table, provider_table, user_group_table
from mors_tools.study.measuring import find_metrics, measure
from mors_tools.study.paired import Contributions
from mors_tools.study.settings import Settings


@dataclass(frozen=True, eq=False)
class Audit:
    """The result of `audit`. Each frame has rows for every model."""

    checks: pd.DataFrame
    """Counts of what is amiss in the lists."""
    metrics: pd.DataFrame
    """A row of metrics for each model."""
    reasons: pd.DataFrame
    """Why a metric is empty."""
    providers: pd.DataFrame
    """The slots, exposure and hits that each model gives each provider."""
    groups: pd.DataFrame
    """Each group's share of providers, items, slots, exposure and hits, if there are groups."""
    history: pd.DataFrame
    """Accuracy for each fifth of the users, by their number of training ratings."""
    notes: tuple[str, ...]
    """The rule for relevance, the terms of the comparison, and rows dropped or guesses made."""
    answer: tuple[str, ...]
    """Whether a paired test shows one model to treat providers better, and who is left out."""
    user_groups: pd.DataFrame
    """Accuracy for each group of `users`. `loss` is the share of the first model's hits lost."""


def _read(
    sources: Mapping[str, Source], given: Background, min_score: float | None
) -> tuple[list[Model], Background, list[str]]:
    """Every model's lists, what they are judged against, and the notices from reading them."""
    if not (given.providers or given.train or given.test):
        raise MorsError("--providers self takes the catalogue from ratings. Give --train FILE.")
    models, tables, notices = [], [], []
    for name, source in sources.items():
        own, own_tables, own_notices = read_models(
            name, source, given, min_score, is_alone=len(sources) == 1
        )
        models += own
        tables += own_tables
        notices += own_notices
    return models, given.including(tables), notices + given.check_ids(*tables)


def _judge(
    terms: Iterable[Comparison],
    background: Background,
    settings: Settings,
    metrics: Sequence[Metric],
    group_of: pd.Series | None,
) -> tuple[dict[str, Finding], Catalogue, list[str]]:
    """Each model's finding, the catalogue, and notices. Only one seed's split is held at a time."""
    users: dict[str | None, dict[Comparison, pd.Index]] = {}
    for comparison in terms:
        for seed in comparison.by_seed:
            users.setdefault(seed, {})[comparison] = comparison.users(seed)
    findings: dict[str, Finding] = {}
    notices = []
    for seed, split in zip(users, background.of_seeds(list(users))):
        joined = split.join(users[seed].values(), settings)
        notices += joined.notes
        everyone = joined.dataset.users
        groups = None if group_of is None else pd.Categorical(group_of.reindex(everyone))
        for comparison, ids in users[seed].items():
            served = everyone.get_indexer(ids)
            for model in comparison.by_seed[seed]:
                evidence, checks = examine(
                    model, joined, served, comparison.k, count_repeats=split.count_repeats
                )
                own = user_group_table(evidence, groups, lambda _: nan)
                leader = findings.get(comparison.by_seed[seed][0].name)
                first = (leader.user_groups if leader else own)["precision"]
                own["loss"] = 1 - own["precision"] / first.where(first > 0)
                is_paired = len(comparison.methods) > 1
                findings[model.name] = Finding(
                    model.labels,
                    seed,
                    model.ranked,
                    checks,
                    *measure(evidence, metrics),
                    provider_table(evidence).drop(columns="name"),
                    group_table(evidence),
                    history_table(evidence),
                    own,
                    Contributions.of(evidence, ids, ranked=comparison.ranked)
                    if is_paired
                    else None,
                )
    return findings, joined.dataset.catalogue, _over_seeds(notices)


def _over_seeds(notices: list[str]) -> list[str]:
    """One notice in place of many that differ only in their count."""
    kinds: dict[str, dict[str, int]] = {}
    for notice in notices:
        what, *count = re.split(r" \(([\d,]+) in all\)\.$", notice)
        kinds.setdefault(what, {})[notice] = int(count[0].replace(",", "")) if count else 0
    return [
        f"{what} (up to {max(own.values()):,} on a seed)." if len(own) > 1 else min(own)
        for what, own in kinds.items()
    ]


def audit(
    lists: Sources,
    providers: Source,
    train: Source | None = None,
    test: Source | None = None,
    *,
    users: Source | None = None,
    report: str | Path | None = None,
    k: int | None = None,
    relevant_from: float | None = None,
    min_score: float | None = None,
    count_repeats: bool = False,
    metrics: str | Iterable[str | Metric] | None = None,
    encoding: str | None = None,
    columns: str | Mapping[str, str] | None = None,
    duplicates: str | None = None,
    provider_separator: str | None = None,
    na_provider: str | None = None,
    multiline: bool = False,
) -> Audit:
    """Measure how providers fare in the lists of one or more models.

    Models are judged on the same users, and a user without a list gets no hit.

    Parameters
    ----------
    lists
        `user,item[,rank][,score][,method]` as a file or frame; or several, in a list or by name.
        Put first the model that the others would replace. Methods in one file go in name order.
    providers
        `item,provider[,group]`, or `"self"`. With the ratings, it defines the catalogue.
    train, test
        Training ratings add the popularity measures, and test ratings add accuracy.
    users
        `user,group`. With test ratings, it adds accuracy for each group of users.
    report
        Where to write a self-contained HTML page.
    k
        Audit the top k of each list. The default is whole lists or, if models' lists differ in
        length, the shortest model's.
    relevant_from
        The lowest relevant rating. The default is anything above the user's training mean or,
        of two values, the higher.
    min_score
        The lowest real score. Rows that score less are masks, and are dropped as padding.
    count_repeats
        Whether a test item that the user also has in training can be a hit.
    metrics
        The metrics to compute, by name or from `own_metric`. The default is all the built-in ones.
    encoding, columns, duplicates, provider_separator, na_provider, multiline
        As for `load`.

    Examples
    --------
    >>> lists = pd.DataFrame({"user": ["u1", "u2"], "item": ["A", "A"], "rank": [1, 1]})
    >>> providers = pd.DataFrame({"item": ["A", "B"], "provider": ["P", "Q"]})
    >>> audit(lists, providers).metrics[["ag_providers", "provider_gini", "precision"]]
       ag_providers  provider_gini  precision
    0           0.5            0.5        NaN
    >>> audit({"old": lists, "new": lists.assign(item=["A", "B"])}, providers).answer[2]
    'new shows 2 of 2 providers (100%), against 1 (50.0%) for old.'
    """
    levels = {"relevant_from": relevant_from, "min_score": min_score}
    settings = Settings.parse(levels | ({} if k is None else {"k": k}))
    reading = Reading.parse(
        encoding, columns, duplicates, provider_separator, na_provider, multiline
    )
    sources, chosen = named(lists), find_metrics(metrics)
    if not sources:
        raise MorsError("Give at least one set of lists to audit.")
    if users is not None and test is None:
        raise MorsError("--users gives accuracy for each group of users. Add --test FILE.")
    if report is not None:
        report = check_output(report, [*sources.values(), providers, train, test, users])
    given = replace(Background.read(providers, train, test, reading), count_repeats=count_repeats)
    models, background, notes = _read(sources, given, settings.min_score)
    group_of = None
    if users is not None:
        listed = [model.users.categories for model in models]
        known = all_ids([ids_in([given.train, given.test], "user"), *listed])
        group_of, notices = read_user_groups(users, reading, known)
        notes += notices

    terms = comparisons(models, None if k is None else settings.k)
    findings, catalogue, notices = _judge(terms.values(), background, settings, chosen, group_of)
    notes += notices
    if count_repeats:
        notes.append("A test item that the user also has in training can be a hit.")

    compared, answers, sentences = {}, {}, []
    for title, comparison in terms.items():
        compared[title] = standings([findings[model.name] for model in comparison.models])
        amiss = [problems(one.name, [f.checks for f in one.findings]) for one in compared[title]]
        prefix = f"{title}: " * (len(terms) > 1)
        notes += [prefix + note for note in (*comparison.notes(), *amiss) if note]
        answers[title] = answer(compared[title])
        sentences += [prefix + sentence for sentence in answers[title]]
    rows = [findings[model.name] for model in models]
    result = Audit(
        pd.DataFrame([one.labels | one.checks for one in rows]),
        pd.DataFrame([one.labels | one.metrics for one in rows]),
        reasons_frame({model.name: findings[model.name].reasons for model in models}),
        stacked(({"method": model.name}, findings[model.name].providers) for model in models),
        stacked((one.labels, one.groups) for one in rows),
        stacked((one.labels, one.history) for one in rows),
        tuple(dict.fromkeys(notes)),
        tuple(sentences),
        stacked((one.labels, one.user_groups) for one in rows),
    )
    if report is not None:
        from mors_tools.report.audit_page import write_audit_page

        write_audit_page(report, compared, answers, catalogue, chosen, result.reasons, result.notes)
    return result
