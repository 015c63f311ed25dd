from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mors_core as mors
from benchmarks.exact_welfare import integer_optimum
from mors_core import MorsError
from mors_core.records.candidates import Candidates
from mors_core.reranking.welfare.auction import bidders, play_round, take_turn
from mors_core.reranking.welfare.ledger import open_ledger
from mors_core.reranking.welfare.market import build_market
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_tools.study.methods import METHODS
from tests.helpers import random_problem, sparse

AIMS = ["reach", "impact", "coverage", "floor", "equality"]


def with_chances(candidates):
    return replace(candidates, chances=1 / (1 + np.exp(1 - candidates.scores)))


class ByTheBook:
    """Losses and welfare from their definitions, on dense arrays."""

    def __init__(self, candidates, training, settings):
        self.settings, k = settings, settings.k
        made_by = training.catalogue.providers_of.as_scipy().toarray()
        made_by = np.c_[made_by, np.eye(len(made_by))[:, made_by.sum(axis=1) == 0]]
        self.by_rank = (
            settings.exposure or ("rank" if settings.aim == "equality" else "")
        ) == "rank"
        self.made_by = made_by if self.by_rank else 1.0 * (made_by > 0)
        spans = [slice(*ends) for ends in zip(candidates.starts, candidates.starts[1:])]
        self.items = [candidates.items[span] for span in spans]
        self.chances = [candidates.chances[span] for span in spans]
        self.tops = np.array([own[:k].sum() for own in self.chances])

    def effects(self, user, ranks):
        """What one list gives up, and the exposure and expected hits that it gives providers."""
        ranks = np.array(ranks)
        places = np.minimum(ranks, self.settings.k - 1)
        attention = 1 / np.log2(places + 2) if self.by_rank else np.ones(len(ranks))
        shares, chances = self.made_by[self.items[user][ranks]], self.chances[user][ranks]
        return self.tops[user] - chances.sum(), attention @ shares, chances @ shares

    def options(self, user):
        cap, count = self.settings.max_user_loss, len(self.items[user])
        lists = combinations(range(count), min(self.settings.k, count))
        pinned = cap is not None and self.settings.k > 1
        every = (self.effects(user, own) for own in lists if not pinned or own[0] == 0)
        return [one for one in every if cap is None or one[0] <= cap * self.tops[user] + 1e-12]

    def welfare(self, exposure, hits):
        aim, enough, k = self.settings.aim, self.settings.enough, self.settings.k
        by_size = self.settings.provider_weights == "size"
        sizes = (self.made_by > 0).sum(axis=0) if by_size else np.ones(len(hits))
        if aim == "equality":
            return sizes @ (np.minimum(exposure, enough or np.inf) / sizes) ** 0.25
        if aim == "floor":
            enough = enough or 5
            held, offered = (
                sum(self.made_by[own[:n]].sum(axis=0) for own in self.items) for n in (k, 99)
            )
            sizes = sizes * (offered >= enough) / np.maximum(enough - held, 1)
        shown = np.minimum(exposure, enough or 1)
        of_hits = {"reach": 1 - np.exp(-hits), "impact": 0.5 * np.log(1 + hits / 0.5)}
        return sizes @ (
            self.settings.shown_worth * shown + of_hits[aim] if aim in of_hits else shown
        )

    def achieved(self, lists):
        each = [
            self.effects(user, [list(self.items[user]).index(item) for item in own[own >= 0]])
            for user, own in enumerate(lists.items)
        ]
        losses, exposure, hits = map(np.array, zip(*each))
        return losses, self.welfare(exposure.sum(axis=0), hits.sum(axis=0))


SETTINGS = st.builds(
    ProviderWelfare,
    k=st.integers(1, 3),
    shown_worth=st.sampled_from([0, 0.3]),
    max_loss=st.sampled_from([0, 0.02, 0.1, 0.4, 1]),
    max_user_loss=st.sampled_from([None, 0, 0.3]),
    exposure=st.sampled_from([None, None, "rank", "slots"]),
    enough=st.sampled_from([None, 0.2, 2]),
    provider_weights=st.sampled_from(["equal", "size"]),
)


@pytest.mark.parametrize("aim", AIMS)
@given(seed=st.integers(0, 999), settings=SETTINGS)
def test_the_screen_passes_over_nobody_who_would_swap(aim, seed, settings):
    scores, _, training = random_problem(seed, users=12, items=12)
    scores[:, 0] = np.nan_to_num(scores[:, 0])
    candidates = with_chances(Candidates.from_scores(sparse(scores)))
    market = build_market(candidates, training.catalogue, settings.model_copy(update={"aim": aim}))
    screened, plain = (open_ledger(market, candidates.first(settings.k)) for _ in range(2))
    users, worths = bidders(market), np.empty(settings.k)
    # A fall in λ makes users give items up again, so that prices rise within a round.
    for lambda_ in (0.03, 0.3, 3.0, 0.1, 30.0):
        swaps = sum(take_turn(market, plain, user, lambda_, worths) for user in users)
        assert play_round(market, screened, users, lambda_) == swaps
        assert (screened.lists == plain.lists).all()


@pytest.mark.parametrize("aim", AIMS)
@given(seed=st.integers(0, 999), settings=SETTINGS, gaps=st.sampled_from([0.1, 0.5]))
def test_limits_hold_and_the_bound_covers_the_true_optimum(aim, seed, settings, gaps):
    scores, _, training = random_problem(seed, users=3, items=5, gaps=gaps)
    scores[:, 0] = np.nan_to_num(scores[:, 0])
    candidates = with_chances(Candidates.from_scores(sparse(scores)))
    settings = settings.model_copy(update={"aim": aim})
    book, lists = (
        ByTheBook(candidates, training, settings),
        settings.rerank(candidates, training),
    )
    losses, ours = book.achieved(lists)
    budget, cap = settings.max_loss * book.tops.sum() + 1e-12, settings.max_user_loss
    assert losses.sum() <= budget
    assert cap is None or (losses <= cap * book.tops + 1e-12).all()
    if cap is not None and settings.k > 1:
        assert np.array_equal(lists.items[:, 0], candidates.items[candidates.starts[:-1]])
    totals = (
        [sum(part) for part in zip(*choice)] for choice in product(*map(book.options, range(3)))
    )
    optimum = max(book.welfare(exposure, hits) for loss, exposure, hits in totals if loss <= budget)
    assert (1 - lists.gap) * optimum - 1e-6 <= ours <= optimum + 1e-6


@pytest.mark.parametrize("aim", AIMS)
def test_near_the_integer_programme(aim):
    _, candidates, training = random_problem(1, users=40, items=60, providers=40, gaps=0.7)
    candidates, settings = (
        with_chances(candidates),
        ProviderWelfare(k=3, shown_worth=0.3, aim=aim, enough=2 if aim == "floor" else None),
    )
    book, lists = (
        ByTheBook(candidates, training, settings),
        settings.rerank(candidates, training),
    )
    best = integer_optimum(build_market(candidates, training.catalogue, settings), within=0.005)
    shortfall = 1 - book.achieved(lists)[1] / book.achieved(mors.Lists.at(candidates, best))[1]
    assert -0.01 < shortfall < 0.03 and shortfall <= lists.gap + 1e-6 < 0.1


@pytest.mark.parametrize("name", ["provider-welfare", "fairrec", "cpfair", "pmmf"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (3e6, -5e7), (1, 1e5)])
def test_scale_of_the_scores_changes_nothing(name, scale, shift):
    scores, candidates, training = random_problem(0, users=60, items=30, providers=12)
    moved = Candidates.from_scores(sparse(scores * scale + shift))
    rerank = METHODS[name](k=4).rerank
    assert np.array_equal(*(rerank(one, training).items for one in (candidates, moved)))


@pytest.fixture(scope="module")
def demo():
    return mors.load()


def welfare_run(data, **parameters):
    return mors.outcome(data, "provider-welfare", "all-items", **parameters)


def test_defaults_reach_providers_in_nobodys_top_items_and_spare_every_user(demo):
    base, ours = mors.compare(demo, "ease,provider-welfare", protocol="all-items").itertuples()
    assert base.ag_providers < 0.3 and ours.ag_providers > 0.98 * ours.ag_providers_ceiling
    assert ours.providers_reached > 1.3 * base.providers_reached
    assert 0.98 * ours.budget < ours.loss <= ours.budget <= 0.05 and ours.worst_user_loss <= 0.2


def test_each_aim_is_best_on_its_own_measure(demo):
    table = mors.compare(
        demo, "provider-welfare", protocol="all-items", sweep={"aim": AIMS}, seeds=[0, 1]
    )
    mean = table.groupby("aim").mean(numeric_only=True)
    assert mean["providers_reached"].idxmax() in ("reach", "impact")
    assert mean["providers_5plus"].idxmax() == "floor"
    assert mean["provider_gini"].idxmin() == "equality"
    assert (
        mean["loss"].idxmin() == "coverage"
        and mean["ag_providers"].max() == mean["ag_providers"]["coverage"]
    )


def test_where_slots_are_scarce_reach_seeks_hits_before_coverage(demo):
    swept = {"shown_worth": [None, 0.3]}
    given = {"protocol": "all-items", "sweep": swept, "seeds": range(3), "max_user_loss": None}
    scarce, plenty = (mors.compare(demo, "provider-welfare", k=k, **given) for k in (2, 10))
    assert plenty["ag_items"][::2].tolist() == plenty["ag_items"][1::2].tolist()
    assert scarce["providers_reached"][::2].mean() > scarce["providers_reached"][1::2].mean()


def test_no_loss_means_the_top_k(demo):
    run = welfare_run(demo, max_loss=0)
    assert run.lists().equals(run.base.lists())


@pytest.mark.parametrize(
    ("parameters", "ending"),
    [
        ({}, "stopped by max_loss=0.05."),
        ({"max_loss": 1, "max_user_loss": 0.05}, "stopped by max_user_loss=0.05."),
        ({"aim": "coverage", "max_loss": 0.5, "max_user_loss": None}, "met its aim"),
        ({"aim": "floor", "k": 1, "max_loss": 1, "max_user_loss": None}, "lack of slots"),
    ],
)
def test_says_what_stopped_it_and_who_paid(demo, parameters, ending):
    run = welfare_run(demo, **parameters)
    assert ending in run.notes[0]
    assert f"{(run.choice.user_loss > 1e-12).sum():,} of 500 users paid" in run.notes[0]


def test_floor_counts_those_below_it_by_cause(demo):
    run = welfare_run(demo, aim="floor")
    providers = demo.catalogue.providers_of.pattern()
    unable = (
        providers.spread(np.bincount(run.candidates.items, minlength=providers.height)) < 5
    ).sum()
    short = (run.providers()["slots"] < 5).sum()
    assert 0 < unable < short
    assert run.notes[1].startswith(
        f"{short} of {providers.width} providers are below the floor of 5: {unable} are"
    )
    assert f"{short - unable} are held back by max_loss" in run.notes[1]


def reloaded(data, providers):
    return mors.load(ratings=data.frame(), providers=providers)


def test_items_without_a_provider_fare_like_the_others(demo):
    own = pd.DataFrame({"item": demo.catalogue.items, "provider": demo.catalogue.items})
    unknown = own.assign(provider=own["provider"].where(own.index % 3 > 0, ""))
    known, partly = (welfare_run(reloaded(demo, one)).lists() for one in (own, unknown))
    assert known.equals(partly)


@pytest.fixture(scope="module")
def grouped(demo):
    providers = demo.catalogue.providers_frame().query("provider != ''")
    sizes = providers.groupby("provider")["item"].transform("size")
    return reloaded(demo, providers.assign(group=np.where(sizes == 1, "small: new", "large")))


@pytest.mark.parametrize("aim", ["reach", "equality"])
def test_min_share_is_met_within_the_limits(grouped, aim):
    def share(run):
        return run.groups().set_index("group").loc["small: new", "slot_share"]

    asked = round(share(welfare_run(grouped, aim=aim)) + 0.05, 3)
    run = welfare_run(grouped, aim=aim, min_share=f"small: new:{asked}")
    assert share(run) >= asked and "meets min_share" in run.notes[1]
    assert run.choice.loss <= 0.05 and np.nanmax(run.choice.user_loss) <= 0.2

    run = welfare_run(grouped, aim=aim, min_share="small: new:0.9")
    assert f"has {share(run):.1%} of the slots, so min_share's 90.0% is not met" in run.notes[1]
    assert share(run) > asked and run.choice.loss <= 0.05


def test_min_share_needs_a_known_group_and_a_share(demo, grouped):
    for data, value, message in (
        (demo, "large:0.5", "group column"),
        (grouped, "lrage:0.5", "Did you mean 'large'"),
        (grouped, "large:30", "share from 0 to 1"),
        (grouped, "large:0.2,large:0.3", "each group once"),
        (grouped, "large:0.6, small: new:0.6", "add up to 1 or less"),
    ):
        with pytest.raises(MorsError, match=message):
            welfare_run(data, min_share=value)
