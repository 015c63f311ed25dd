"""The paired test against brute force, SciPy, and models that are alike by construction."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mors_core.metrics.evidence import Evidence
from mors_core.metrics.table import METRICS
from mors_core.records.lists import Lists
from mors_core.records.splits import Split
from mors_tools.study.breakdowns import group_table
from mors_tools.study.paired import COUNTS, LEVEL, Contributions, paired_test
from tests.helpers import sparse, training_of

ITEMS, PROVIDERS = 14, 9


def world(rng, users):
    """A function from lists to evidence. Items have 0 to 2 providers, and some users no test."""
    made_by = rng.random((ITEMS, PROVIDERS)) < 0.15
    made_by[np.arange(PROVIDERS), np.arange(PROVIDERS)] = True
    training = training_of(np.ones((users, ITEMS)), made_by)
    vars(training.catalogue)["groups"] = pd.Categorical(["a", "b", None] * 3)
    liked = np.where(rng.random((users, ITEMS)) < 0.4, 1, np.nan)
    liked[0] = np.nan
    split = Split(training, sparse(liked), sparse(liked))
    return lambda items: Evidence(
        Lists(items, items * 1.0), split, np.ones(ITEMS), np.arange(users)
    )


def lists(rng, users, among=ITEMS):
    items = np.array([rng.permutation(among)[:3] for _ in range(users)])
    return np.where(np.arange(3) < rng.integers(1, 6, (users, 1)), items, -1)


def compared(evidence, *sides):
    users = pd.Index(range(len(sides[0][0])))
    return paired_test(
        *([Contributions.of(evidence(one), users, ranked=True) for one in own] for own in sides)
    )


def merits(evidence):
    counts = np.array([METRICS[name](evidence) for name in COUNTS]) * [1, 1, -1]
    return np.append(counts, group_table(evidence)["slot_share"][:2])


@pytest.mark.parametrize("seed", range(3))
def test_leads_are_the_metrics_and_p_values_those_of_every_swap(seed):
    rng = np.random.default_rng(seed)
    evidence, a, b = world(rng, 7), lists(rng, 7), lists(rng, 7, among=5)

    def lead(swaps):
        ours, theirs = (np.where(np.c_[list(swaps)], *pair) for pair in [(b, a), (a, b)])
        return merits(evidence(ours)) - merits(evidence(theirs))

    every = np.array([lead(swaps) for swaps in product([False, True], repeat=7)])
    leads, p_values = compared(evidence, [a], [b])
    assert leads == pytest.approx(every[0])
    exact = (np.abs(every) >= np.abs(every[0]) - 1e-9).mean(axis=0)
    assert p_values == pytest.approx(exact, abs=0.07)

    def gini_gap(ours, theirs):
        both = np.vstack([a, b])
        return merits(evidence(both[ours]))[2] - merits(evidence(both[theirs]))[2]

    scipys = stats.permutation_test(
        [*np.arange(14).reshape(2, 7)], gini_gap, permutation_type="samples"
    )
    assert scipys.pvalue == pytest.approx(exact[2])


def test_models_that_are_alike_seldom_differ():
    rng = np.random.default_rng(0)
    evidence = world(rng, 20)
    least = [compared(evidence, [lists(rng, 20)], [lists(rng, 20)])[1][:3].min() for _ in range(60)]
    assert np.mean(np.array(least) <= LEVEL) <= 0.05


def test_the_same_lists_on_more_seeds_are_no_more_evidence():
    rng = np.random.default_rng(1)
    evidence, a, b = world(rng, 8), lists(rng, 8), lists(rng, 8)
    once, thrice = compared(evidence, [a], [b]), compared(evidence, [a] * 3, [b] * 3)
    assert np.allclose(once, thrice)
    assert np.allclose(compared(evidence, [b], [a]), [-once[0], once[1]])
