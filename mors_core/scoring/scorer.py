"""What every scorer is."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mors_core.compiled import Ints
from mors_core.method import Method
from mors_core.records import Candidates, Request, Training
from mors_core.scoring.model import Model
from mors_core.scoring.shortlist import ShortlistSettings
from mors_core.scoring.streaming import score_candidates


class Scorer(Method):
    """A method that learns from training ratings how much each user will like each item.

    Subclass it, declare its parameters, and write `fit`.

    Examples
    --------
    >>> import mors_core as mors
    >>> class Together(mors.Scorer):
    ...     def fit(self, training):
    ...         rated = training.ratings.pattern().as_scipy()
    ...         return lambda users: (rated[users] @ (rated.T @ rated)).toarray()
    >>> training = mors.split_ratings(mors.load()).training
    >>> candidates = Together().candidates(training)
    >>> mors.ProviderWelfare().rerank(candidates, training).items.shape
    (500, 10)
    """

    @abstractmethod
    def fit(self, training: Training) -> Model | Callable[[Ints], ArrayLike]:
        """A function from some users' numbers to their scores for every item, or a `Model`.

        Defaults that depend on the protocol are still None here, unless `candidates` calls it.
        """

    def candidates(
        self,
        training: Training,
        request: Request | None = None,
        shortlist: ShortlistSettings | None = None,
    ) -> Candidates:
        """Fit, and score a request. The default is a shortlist of unseen items for every user."""
        everyone = np.arange(training.ratings.height)
        request = request or Request(everyone, np.flatnonzero(training.popularity))
        model = self.under("all-items" if request.pairs is None else "held-out").fit(training)
        if not isinstance(model, Model):
            score = model
            model = Model.of_blocks(lambda users: np.array(score(users), float), thread_safe=False)
        return score_candidates(
            model, training, request, shortlist or ShortlistSettings(), self.name
        )
