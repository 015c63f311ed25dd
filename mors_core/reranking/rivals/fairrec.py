"""FairRec (Patro et al., 2020): deal out a fixed number of copies of each item in turns."""

from typing import Literal

import numpy as np

from mors_core.compiled import Bools, Ints, kernel
from mors_core.method import Dial
from mors_core.parameters import parameter
from mors_core.records import Candidates, Lists, Sparse, Training
from mors_core.records.lists import arrival_order
from mors_core.reranking.rivals.rival import Rival, on_both_scores, on_offer


class Fairrec(Rival):
    """Copies of each item dealt out in turns.

    Every item is guaranteed some slots, and users take turns at filling them.

    References
    ----------
    Patro, Biswas, Ganguly, Gummadi and Chakraborty (2020), FairRec.

    Examples
    --------
    >>> import mors_core as mors
    >>> methods = [mors.Ease(), mors.Fairrec()]
    >>> table = mors.compare(mors.load(), methods, protocol="all-items")
    >>> table["ag_items"].is_monotonic_increasing
    True
    """

    fairrec_alpha: float = parameter(0.5, "Share of slots that fairrec deals out.", ge=0, le=1)
    fairrec_copies: Literal["items", "providers"] = parameter(
        "items", "Who gets fairrec's copies. The original gives them to items."
    )
    dial = Dial(
        "fairrec_alpha",
        0.02,
        1,
        on_both_scores({"fairrec_copies": "items"}, {"fairrec_copies": "providers"}),
    )

    def choose(self, candidates: Candidates, training: Training) -> Lists:
        # Copies belong to each item itself or, in our extension, to its providers.
        owners = training.catalogue.providers_of
        if self.fairrec_copies == "items":
            owners = each_its_own(owners.height)
        owners = on_offer(owners, candidates)

        # 1. Each gets ⌊α · users · k / owners⌋ copies or, if that is 0, one while slots last.
        users = arrival_order(candidates, training)
        slots = int(round(self.fairrec_alpha * len(users) * self.k, 6))
        copies = np.full(owners.width, max(slots // max(owners.width, 1), 1))

        # 2. Users take turns until the copies run out.
        turns = np.tile(users, self.k)
        taken = take_turns(candidates.starts, candidates.items, owners, copies, turns, slots)

        # 3. Each user's best remaining items fill their list, since ties go to the higher score.
        return Lists.best_by(candidates, taken.astype(np.float64), self.k)


@kernel
def take_turns(
    starts: Ints, items: Ints, owners: Sparse, copies: Ints, turns: Ints, slots: int
) -> Bools:
    """In each turn a user takes their best item that has a copy left, and uses that copy up."""
    taken = np.zeros(len(items), np.bool_)
    # Copies never come back, so nobody needs to look at an item twice.
    next_best = starts.copy()
    for user in turns:
        while slots > 0 and next_best[user] < starts[user + 1]:
            position, item = next_best[user], items[next_best[user]]
            next_best[user] += 1
            for entry in range(owners.starts[item], owners.starts[item + 1]):
                taken[position] |= copies[owners.columns[entry]] > 0
                copies[owners.columns[entry]] -= 1
            if taken[position]:
                slots -= 1
                break
    return taken


def each_its_own(items: int) -> Sparse:
    return Sparse.shares(np.arange(items), np.arange(items), (items, items))
