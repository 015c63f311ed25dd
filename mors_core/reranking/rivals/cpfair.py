"""CPFair (Naghiaei et al., 2022) in its producer mode: a handicap on the most popular items."""

import numpy as np

from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Candidates, Lists, Training
from mors_core.reranking.rivals.rival import Rival, on_both_scores


class Cpfair(Rival):
    """A handicap on popular items.

    Subtract ε from the scores of the most popular fifth, add it to the rest, and take the top k.
    The paper's integer programme separates by user, so this solves it exactly.

    References
    ----------
    Naghiaei, Rahmani and Deldjoo (2022), CPFair, in its producer mode.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Cpfair(cpfair_epsilon=0.3)]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["tail_share"].is_monotonic_increasing
    True
    """

    cpfair_epsilon: float = parameter(
        0.1, "cpfair's bonus and penalty, in units of a top item's lead over the mean.", ge=0
    )
    dial = Dial("cpfair_epsilon", 0.01, 3, on_both_scores())
    needs_training = True

    def choose(self, candidates: Candidates, training: Training) -> Lists:
        shift = np.where(training.is_head, -self.cpfair_epsilon, self.cpfair_epsilon)
        shifted = candidates.standard_scores(self.k) + shift[candidates.items]
        return Lists.best_by(candidates, shifted, self.k)
