"""The scorer that re-rankers start from: choosing it, calibrating it, and checking its worth."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from mors_core.compiled import Floats
from mors_core.errors import MorsError
from mors_core.records import Candidates, Dataset, Lists, Request, Split, Training
from mors_core.records.protocols import fewest_held_out, request_for
from mors_core.records.splits import SplitSettings, held_out_counts
from mors_core.reranking.searches.fronts import pool_size
from mors_core.scoring.chances import FEWEST_HITS, Calibration, calibrate
from mors_core.scoring.scorer import Scorer
from mors_core.scoring.shortlist import ShortlistSettings
from mors_core.scoring.streaming import score_candidates
from mors_core.scoring.yardsticks import Popular
from mors_tools.study.methods import configured, find_method, is_own
from mors_tools.study.own_scorers import fit_checked
from mors_tools.study.settings import Settings
from mors_tools.study.validation_parts import validation_split

# Enough for some thousands of hits, which are rarer among all items.
CALIBRATION_USERS = {"held-out": 3_000, "all-items": 8_000}
HIDDEN_SHARE = 0.1
# Enough to tell two scorers apart.
SAMPLE_USERS = 3_000


def settled(dataset: Dataset, protocol: str, given: Settings) -> Settings:
    """The given settings, with the defaults that depend on the protocol and the data filled in."""
    settings = given.under(protocol)
    if settings.base is not None:
        return settings
    for name in DEFAULT_BASES[protocol]:
        with suppress(MorsError):
            configured(find_method(name), settings).check(dataset)
            break
    return settings.model_copy(update={"base": name})


def shortlist_of(settings: Settings) -> ShortlistSettings:
    """At least as deep as a search's pool, so that all methods share one set of candidates."""
    depth = max(settings.depth, pool_size(settings.pool, settings.k))
    return settings.part(ShortlistSettings).model_copy(update={"depth": depth})


def score(scorer: Scorer, training: Training, request: Request, settings: Settings) -> Candidates:
    """Fit a scorer, and get its candidates."""
    if not is_own(scorer):
        return scorer.candidates(training, request, shortlist_of(settings))
    model = fit_checked(scorer, training, settings.min_score)
    return score_candidates(model, training, request, shortlist_of(settings), scorer.name)


def learn_chances(
    scorer: Scorer, split: Split, protocol: str, settings: Settings, times: Floats | None
) -> Calibration | None:
    """Fit the scorer without a validation part, and see which of its candidates are hits there."""
    training = split.training
    held_out = len(split.test.values) / len(training.ratings.values)
    # Under held-out a user needs as many candidates as in the test. Under all-items, hiding that
    # many would crowd the top of each list, and make the best candidates look worse than they are.
    share = min(held_out, 0.5) if protocol == "held-out" else HIDDEN_SHARE
    validation, users = validation_split(
        training, settings, CALIBRATION_USERS[protocol], times, share
    )
    request = request_for(validation, protocol, settings.k)
    if len(validation.relevant.values) < FEWEST_HITS or not len(request.users):
        return None
    if protocol == "all-items":
        # Users who happen to have nothing hidden count too, or chances would come out too high.
        request = replace(request, users=users)
    candidates = score(scorer, validation.training, request, settings)
    scale = held_out / share
    if settings.split == "global-time" and times is not None:
        # A longer period has more users as well as more ratings, so compare ratings per user.
        scale = len(split.test.values) / np.count_nonzero(split.test.lengths)
        scale /= len(validation.test.values) / len(users)
    return calibrate(candidates, validation, settings.k, float(scale))


def trails_popular(lists: Lists, split: Split, request: Request, settings: Settings) -> bool:
    """Whether the most rated items would have had more hits, for a sample of the same users."""
    training = split.training
    users = np.sort(np.random.default_rng(0).permutation(request.users)[:SAMPLE_USERS])
    # Nobody's list of the most rated unseen items goes further down than this.
    deepest = settings.k + training.ratings.lengths[users].max()
    famous = np.sort(
        request.items[np.argsort(-training.popularity[request.items], kind="stable")[:deepest]]
    )
    brief = settings.model_copy(update={"depth": settings.k, "pool": settings.k, "reach": 0})
    candidates = score(Popular(), training, replace(request, users=users, items=famous), brief)

    def hits(lists: Lists) -> int:
        return int(
            (split.relevant.holds(users[:, None], lists.items[users]) & lists.filled[users]).sum()
        )

    return hits(lists) < hits(Lists.top(candidates, settings.k))


def why_not(dataset: Dataset, protocol: str, k: int, settings: SplitSettings) -> str | None:
    """Why a protocol would serve nobody in this data set, or None if it would."""
    fewest = fewest_held_out(protocol, k)
    if held_out_counts(dataset, settings).max(initial=0) >= fewest:
        return None
    if protocol == "all-items":
        return "no user has a rating to hold out; at least one needs two ratings"
    return f"no user has k={fewest} held-out ratings; lower k, raise test_share or use all-items"


# Unless `base` is set, re-rankers start from the first of these that can work on the data.
DEFAULT_BASES = {"held-out": ("cf-item", "ease", "item-knn"), "all-items": ("ease", "item-knn")}
