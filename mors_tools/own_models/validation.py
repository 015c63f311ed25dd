"""Turning a user's own scores into chances of a hit, from their validation file."""

import numpy as np

from mors_core.errors import MorsError
from mors_core.records import Candidates, Sparse, Split, Training
from mors_core.scoring.chances import FEWEST_HITS, Calibration, calibrate
from mors_tools.own_models.joining import Joined


def _memorised_share(scored: Candidates, pairs: Sparse) -> float:
    """The share of validation pairs at the very top of the scores, if it is suspect, or else 0.

    Pairs that a model has never seen thin out slowly down its ranks. Those that it has been fitted
    on pile up above all else, and would make any swap look cheap, in the check of the dial too.
    """
    is_pair = pairs.holds(scored.users, scored.items)
    has_others = np.bincount(scored.users[~is_pair], minlength=pairs.height) > 1
    ranks = scored.ranks_among(~is_pair)[is_pair & has_others[scored.users]]
    first, second = np.bincount(ranks, minlength=2)[:2]
    share = first / max(pairs.lengths[has_others].sum(), 1)
    return share if share > 0.1 and first > 2.5 * second + 10 else 0.0


def learn_from(
    validation: Joined, scored: Candidates, training: Training, k: int
) -> tuple[Calibration | None, str]:
    """What the validation pairs among the scores teach, and a note that says so."""
    if validation.rule is None:
        raise MorsError(
            "Nothing says which validation ratings are high. Give --train FILE, or "
            "-p relevant_from=RATING."
        )
    pairs, hits = validation.split.test, validation.split.relevant
    covered, found = (table.holds(scored.users, scored.items).sum() for table in (pairs, hits))
    note = f"The scores cover {covered:,} validation pairs, of which {found:,} are hits. "
    if memorised := _memorised_share(scored, pairs):
        return None, note + (
            f"The model seems to have been fitted on them: {memorised:.0%} of all validation pairs "
            "outrank every other candidate of their user. So they teach nothing, and only leave "
            "the candidates. Fit the model without them."
        )
    if calibration := calibrate(scored, Split(training, pairs, hits), k):
        return calibration, note + "They teach the chances of a hit, and then leave the candidates."
    return None, note + (
        f"That is too few to learn chances from, which takes {FEWEST_HITS} hits and as many "
        "misses in each half of the users. The pairs leave the candidates."
    )
