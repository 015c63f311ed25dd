"""The answer for a seller: what each provider has had, and what held it back."""

import numpy as np
import pandas as pd

from mors_core.compiled import Floats
from mors_core.records import Catalogue
from mors_core.reranking.welfare.counts import (
    AFFORDABLE,
    AFTER,
    BEFORE,
    CHANCES,
    EXPECTED,
    OFFERED,
    totals,
)
from mors_core.reranking.welfare.ledger import Ledger
from mors_core.reranking.welfare.market import Welfare

# At this price a provider has all that the aim asks for it.
NEGLIGIBLE = 1e-3


def obstacles(counts: Floats, needed: Floats) -> list[str]:
    """The first thing that stood between each provider, or promise, and so many slots."""
    causes = {
        "never a candidate": counts[OFFERED] == 0,
        "too seldom a candidate": counts[OFFERED] < needed,
        "max_user_loss": counts[AFFORDABLE] < needed,
    }
    return np.select([*causes.values()], [*causes], "max_loss").tolist()


def slot_prices(welfare: Welfare, ledger: Ledger, counts: Floats) -> Floats:
    """What one more slot would add to welfare, for each provider at its usual chance of a hit."""
    own = totals(welfare.providers_of, counts)
    # A provider who is never a candidate is given a tenth of the average chance.
    guess = 0.1 * counts[:, CHANCES].sum() / max(counts[:, OFFERED].sum(), 1)
    usual = (own[CHANCES] + guess) / (own[OFFERED] + 1)
    return ledger.prices[:, 0] * welfare.attention[-1] + ledger.prices[:, 1] * usual


def statement(
    catalogue: Catalogue, welfare: Welfare, ledger: Ledger, counts: Floats
) -> pd.DataFrame:
    """A row for each provider."""
    own, owed = totals(catalogue.providers_of.pattern(), counts), catalogue.promised_slots.copy()
    owed[owed > 0] = (owed[owed > 0] - ledger.delivered[: np.count_nonzero(owed)]).clip(min=0)
    prices = slot_prices(welfare, ledger, counts)[: len(owed)]
    is_served = (owed == 0) & (prices <= NEGLIGIBLE)
    causes = obstacles(own, own[AFTER] + np.maximum(owed, 1))
    return pd.DataFrame(
        {
            "provider": catalogue.providers,
            **({} if catalogue.groups is None else {"group": catalogue.group_names}),
            "times_candidate": own[OFFERED].astype(int),
            "slots_before": own[BEFORE].astype(int),
            "slots_after": own[AFTER].astype(int),
            "expected_hits": own[EXPECTED],
            "price": prices,
            "min_slots": catalogue.promised_slots.astype(int),
            "still_owed": owed.astype(int),
            "held_back_by": np.where(is_served & (own[OFFERED] > 0), "nothing", causes),
        }
    )
