"""One run: a method on one split under one protocol, with each stage cached on what it uses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from mors_core import limits
from mors_core.errors import MorsError
from mors_core.method import Method
from mors_core.metrics.evidence import Evidence
from mors_core.metrics.metric import Metric
from mors_core.records import Candidates, Dataset, Request, Split
from mors_core.records.protocols import request_for
from mors_core.records.splits import check_split, split_ratings
from mors_core.reranking.searches.fronts import Front, FrontReranker, Pool, pool_size
from mors_core.scoring.chances import Calibration
from mors_core.scoring.scorer import Scorer
from mors_tools import cache
from mors_tools.study import bases
from mors_tools.study.breakdowns import group_table, history_table, provider_table, user_group_table
from mors_tools.study.choice import Choice, lists_frame
from mors_tools.study.measuring import find_metrics, measure
from mors_tools.study.methods import configured, find_method, is_own
from mors_tools.study.newcomers import with_newcomers
from mors_tools.study.settings import Settings
from mors_tools.study.validation_parts import training_times

T = TypeVar("T")

_latest: dict[str, tuple[object, Any]] = {}


def _remembered(stage: str, key: object, make: Callable[[], T]) -> T:
    """Keep a stage's last result in memory: runs that follow each other mostly share it."""
    entry = _latest.get(stage)
    if entry is None or entry[0] != key:
        entry = None
        _latest.pop(stage, None)
        _latest[stage] = entry = (key, make())
    return entry[1]


class Findings(NamedTuple):
    """All that a comparison takes from a run."""

    values: dict[str, float]
    notes: tuple[str, ...]
    groups: list[dict[Any, Any]]
    history: list[dict[Any, Any]]
    user_groups: list[dict[Any, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """A method on one split. Nothing is computed until it is asked for."""

    dataset: Dataset
    method: Method
    protocol: str
    seed: int
    given: Settings
    call: object = field(default_factory=object)
    """The runs of one call share this, and only they share the scores of a user's own scorer."""

    @cached_property
    def settings(self) -> Settings:
        """The given settings, with the defaults for this protocol and data filled in."""
        given = self.given.model_copy(update=self.method.shortlist | self.given.given)
        return bases.settled(self.dataset, self.protocol, given)

    @property
    def scorer(self) -> Scorer:
        method = self.method if isinstance(self.method, Scorer) else find_method(self.settings.base)
        assert isinstance(method, Scorer)
        return method

    @cached_property
    def configured_scorer(self) -> Scorer:
        return configured(self.scorer, self.settings).under(self.protocol)

    @cached_property
    def configured(self) -> Method:
        """The method, with the parameters that it runs with."""
        return configured(self.method, self.settings).under(self.protocol)

    @property
    def base(self) -> "Run":
        """The run of the scorer that this one re-ranks."""
        return replace(self, method=self.scorer)

    def check(self) -> None:
        """Refuse at once a run that could not finish."""
        dataset, settings = self.dataset, self.settings
        check_split(dataset, settings)
        if reason := bases.why_not(dataset, self.protocol, settings.k, settings):
            raise MorsError(f"The {self.protocol} protocol cannot run on {dataset.name}: {reason}.")
        self.configured_scorer.check(dataset)
        self.configured.check(dataset)
        needed = 60 * len(dataset.ratings.values) + 50 * len(dataset.users) * settings.k
        limits.require_memory(needed, f"A run on {dataset.name}", "Lower k, or use fewer ratings.")

    # Each stage's key holds the key of the stage before it, and the settings that it reads.

    @property
    def _split_key(self) -> tuple[object, ...]:
        settings = self.settings
        times = self.dataset.time_fingerprint if settings.split != "random" else None
        return (self.dataset.fingerprint, times, self.seed, settings.split, settings.test_share)

    @cached_property
    def scores_key(self) -> tuple[object, ...]:
        scorer, settings = self.configured_scorer, self.settings
        kept = bases.shortlist_of(settings) if self.protocol == "all-items" else settings.k
        model = (scorer, (self.call, settings.min_score) if is_own(scorer) else None)
        return (self._split_key, self.protocol, model, kept)

    @property
    def _chances_key(self) -> tuple[object, ...]:
        return (self.scores_key, self.settings.relevant_from)

    @property
    def lists_key(self) -> tuple[object, ...]:
        return (self._chances_key, self.settings.score_scale, self.configured)

    def findings_key(self, metrics: tuple[Metric, ...]) -> tuple[object, ...]:
        groups = self.dataset.user_groups
        of_users = None if groups is None else cache.digest(groups.tolist())
        return (self.lists_key, [metric.name for metric in metrics], of_users)

    @property
    def is_own(self) -> bool:
        """Whether a user's code has a hand in it, which the cache could not tell had changed."""
        return is_own(self.method) or is_own(self.scorer)

    def cached(self, key: object, compute: Callable[[], T]) -> T:
        """The way to keep anything that is computed from this run."""
        return compute() if self.is_own else cache.cached(key, compute)

    # The stages, in order.

    @property
    def split(self) -> Split:
        # Equal fingerprints may still differ in titles, which come with the catalogue.
        key = (self._split_key, self.settings.relevant_from, self.dataset.catalogue)
        return _remembered(
            "split", key, lambda: split_ratings(self.dataset, self.settings, self.seed)
        )

    @property
    def request(self) -> Request:
        return request_for(self.split, self.protocol, self.settings.k)

    def _scorers_stage(self, stage: str, key: object, compute: Callable[[], T]) -> T:
        return _remembered(stage, key, lambda: self.base.cached(key, compute))

    def _score(self) -> Candidates:
        return bases.score(self.configured_scorer, self.split.training, self.request, self.settings)

    @property
    def calibration(self) -> Calibration | None:
        """What validation ratings teach about the scorer, if there are enough of them."""

        def learn() -> list[Calibration | None]:
            scorer, settings = self.configured_scorer, self.settings
            times = training_times(self.dataset, settings, self.seed)
            # In a list, since the cache takes None for a missing entry.
            return [bases.learn_chances(scorer, self.split, self.protocol, settings, times)]

        return self._scorers_stage("calibration", (self._chances_key, "rule"), learn)[0]

    @property
    def candidates(self) -> Candidates:
        """The scorer's candidates for every user. A re-ranker's come with their chances."""
        scored = self._scorers_stage("scores", self.scores_key, self._score)
        if isinstance(self.method, Scorer):
            return scored
        if learned := self.calibration:
            apply = partial(learned.apply, scored, self.split.training)
            chances = self._scorers_stage("chances", self._chances_key, lambda: apply().chances)
            scored = replace(scored, chances=chances, validation=learned.validation)
        if self.protocol == "held-out":
            return scored
        return with_newcomers(self.configured, scored, self.split, self.settings)

    @cached_property
    def choice(self) -> Choice:
        def make() -> Choice:
            return Choice.make(self.configured, self.candidates, self.split.training, self.settings)

        return self.cached(self.lists_key, make)

    @property
    def evidence(self) -> Evidence:
        """Its lists and their split, as a metric is given them."""
        key, request = (self._split_key, self.protocol, self.settings.k), self.request
        offers = _remembered("offers", key, lambda: request.offers(self.split.training))
        lists = self.choice.lists
        if not offers[lists.items[lists.filled]].all():
            # A promise has let in items with no ratings, so the ceilings must allow for those.
            offers = np.where(self.split.training.popularity, offers, len(request.users))
        return Evidence(lists, self.split, offers, served=request.users)

    def findings(self, metrics: tuple[Metric, ...]) -> Findings:
        def find() -> Findings:
            evidence = self.evidence
            values = measure(evidence, metrics)[0] | self.choice.summary(len(self.request.users))
            tables = group_table(evidence), history_table(evidence), self.user_groups()
            return Findings(values, self.notes, *(table.to_dict("records") for table in tables))

        if any(metric.is_own for metric in metrics):
            return find()
        return self.cached(self.findings_key(metrics), find)

    # What a user may ask of it.

    def metrics(self, names: Iterable[str | Metric]) -> dict[str, float]:
        """The named metrics, followed by the loss and the numbers of lists."""
        return self.findings(find_metrics(names)).values

    @property
    def notes(self) -> tuple[str, ...]:
        """What its reader should know, such as who paid and which limit stopped the search."""
        base, notes = self.base, self.choice.notes
        if base.method.name in ("popular", "random") or not base.cached(
            (self._chances_key, "trails"),
            lambda: bases.trails_popular(
                base.choice.lists, self.split, self.request, self.settings
            ),
        ):
            return notes
        warning = f"{base.method} is less precise here than popular, which ignores taste."
        return (f"{warning} Re-rankers would do better from another base.", *notes)

    def lists(self) -> pd.DataFrame:
        """Every user's list, as `user,rank,item,score`."""
        return lists_frame(self.choice.lists, self.dataset)

    def providers(self) -> pd.DataFrame:
        """For each provider: its items, and the items, slots, exposure and hits that it gets."""
        return provider_table(self.evidence)

    def groups(self) -> pd.DataFrame:
        """Each group's share of providers, items, slots, exposure and hits."""
        return group_table(self.evidence)

    def history(self) -> pd.DataFrame:
        """Accuracy for each fifth of users, from the fewest training ratings to the most."""
        return history_table(self.evidence)

    def user_groups(self) -> pd.DataFrame:
        """Accuracy and loss for each group of users. No rows without groups."""
        return user_group_table(self.evidence, self.dataset.user_groups, self.choice.loss_among)

    def _searcher(self) -> FrontReranker:
        if not isinstance(self.configured, FrontReranker):
            raise MorsError(f"{self.method.name} has no Pareto front. The searches and exact- do.")
        return self.configured

    def pool(self, user: str) -> Pool:
        """What a search or an exact method chooses from, for the user with this id."""
        if str(user) not in self.users_with_choice:
            raise MorsError(f"User {user!r} has no more than k candidates, and so no front.")
        return self._pools(self.dataset.users.get_loc(str(user)))

    @cached_property
    def _pools(self) -> Callable[[Any], Pool]:
        return self._searcher().pools(self.base.candidates, self.split.training)

    def front(self, user: str) -> Front:
        """That user's Pareto front and, from a search, its progress."""
        return self._searcher().solve(self.pool(user))

    @cached_property
    def users_with_choice(self) -> pd.Index:
        """The users whose pool holds more than k items."""
        sizes = np.minimum(
            self.base.candidates.lengths, pool_size(self.settings.pool, self.settings.k)
        )
        return self.dataset.users[sizes > self.settings.k]
