"""A method's lists, with what they cost the users and what their reader should know."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mors_core.compiled import Floats, Ints
from mors_core.errors import MorsError
from mors_core.method import Method, Reranker
from mors_core.records import Candidates, Dataset, Lists, Training
from mors_core.records.lists import utility_loss
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_tools.study.methods import configured, lists_from
from mors_tools.study.scales import on_scale
from mors_tools.study.settings import Settings
from mors_tools.study.welfare_notes import account


def require_candidates(candidates: Candidates) -> None:
    if not len(candidates.items):
        raise MorsError("No user has any candidate: every item is one they have already seen.")


class Choice(NamedTuple):
    """A method's lists, and what they cost against the scorer's own top k."""

    lists: Lists
    loss: float
    user_loss: Floats
    at_stake: Floats
    """What each user has to lose."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, candidates: Candidates, lists: Lists) -> "Choice":
        return cls(
            lists, *utility_loss(candidates, lists), candidates.top_utility(lists.items.shape[1])
        )

    @classmethod
    def make(
        cls, method: Method, candidates: Candidates, training: Training, settings: Settings
    ) -> "Choice":
        require_candidates(candidates)
        plain = Lists.top(candidates, settings.k)
        if not isinstance(method, Reranker):
            return cls(
                plain, 0.0, np.where(candidates.lengths > 0, 0.0, np.nan), plain.filled.sum(axis=1)
            )
        candidates, reading = on_scale(candidates, settings.score_scale)
        method = configured(method, settings)
        lists = lists_from(method, candidates, training)
        notes = list(lists.notes)
        if isinstance(method, ProviderWelfare):
            notes += account(method, candidates, training, lists)
        if np.array_equal(lists.items, plain.items):
            notes.insert(0, f"{method.name} changed no list.")
        return cls.of(candidates, lists)._replace(notes=(*notes, *reading))

    def loss_among(self, users: Ints) -> float:
        at_stake = self.at_stake[users]
        return float(np.nansum(self.user_loss[users] * at_stake) / (at_stake.sum() or 1))

    def summary(self, served: int) -> dict[str, float]:
        lengths, check = self.lists.filled.sum(axis=1), self.lists.check
        return {
            "loss": self.loss,
            "worst_user_loss": float(np.nanmax(self.user_loss)),
            "budget": check.budget,
            "validation_loss": check.loss,
            "validation_margin": check.margin,
            "welfare_gap": self.lists.gap,
            "lists": int(np.count_nonzero(lengths)),
            "short_lists": served - int(np.count_nonzero(lengths == self.lists.items.shape[1])),
        }


SUMMARY = (
    "loss",
    "worst_user_loss",
    "budget",
    "validation_loss",
    "validation_margin",
    "welfare_gap",
    "lists",
    "short_lists",
)


def lists_frame(lists: Lists, dataset: Dataset) -> pd.DataFrame:
    """Lists as `user,rank,item,score`, with ids as text again."""
    users, ranks = np.nonzero(lists.filled)
    return pd.DataFrame(
        {
            "user": dataset.users[users],
            "rank": ranks + 1,
            "item": dataset.catalogue.items[lists.items[lists.filled]],
            "score": lists.scores[lists.filled],
        }
    )
