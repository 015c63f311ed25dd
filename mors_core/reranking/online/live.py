"""A fitted re-ranker that can be kept: it takes ids, checks them, and holds the running state."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from threading import RLock
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numba import typeof
from numpy.typing import ArrayLike

import mors_core
from mors_core.compiled import Floats
from mors_core.errors import MorsError, examples
from mors_core.limits import LARGEST, REQUEST_CANDIDATES
from mors_core.records import Catalogue
from mors_core.records.candidates import rank_curve
from mors_core.reranking.online.ids import hash_table, hashes, look_up
from mors_core.reranking.online.method import ProviderWelfareOnline
from mors_core.reranking.online.pacing import AT_STAKE, LOSS, REQUESTS, Plan, pace, set_prices
from mors_core.reranking.online.request import Reading, answer
from mors_core.reranking.welfare.counts import AFTER, EXPECTED, KINDS, OFFERED, REAL, totals
from mors_core.reranking.welfare.statement import slot_prices, statement

Id = TypeVar("Id")


def _listed(items: Any, refused: type = set) -> list[Any]:
    if isinstance(items, (str, bytes, refused)) or not hasattr(items, "__len__"):
        raise MorsError(f"Give a list of item ids, and not {examples([items])}.")
    if len(items) > REQUEST_CANDIDATES:
        raise MorsError(f"That is {len(items):,} items, and the limit is {REQUEST_CANDIDATES:,}.")
    return items.tolist() if hasattr(items, "tolist") else list(items)


def _numbers(scores: Any, size: int, reading: Reading) -> Floats | None:
    """The scores, checked. None if there are none, but for masks."""
    try:
        numbers = np.array(scores, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise MorsError("The scores must be a list of numbers.") from None
    if numbers.shape != (size,):
        raise MorsError(f"Give one score for each of the {size:,} items, in a flat list.")
    # NaN counts as the highest.
    if not (highest := numbers[numbers.argmax()] if size else -np.inf) <= LARGEST:
        raise MorsError("A score is NaN, or too large. Leave its item out, or mask it with -inf.")
    if reading.are_chances and ((numbers > 1) | (numbers < 0))[numbers >= reading.lowest].any():
        raise MorsError("score_scale=probability needs scores from 0 to 1.")
    return numbers if highest >= reading.lowest else None


@dataclass(eq=False, repr=False)
class LiveReranker:
    """`provider-welfare-online`, as `fit_reranker` and `read_reranker` return it.

    Any thread may call any method. A call that is refused changes nothing.

    Examples
    --------
    >>> past = pd.DataFrame([[3, 2, 1]], ["u"], ["A", "B", "C"])
    >>> live = mors_core.fit_reranker(past, "self", k=2)
    >>> live.rerank(["C", "new", "A"], [0.1, 0.9, 0.5])
    ['new', 'A']
    """

    method: ProviderWelfareOnline
    catalogue: Catalogue
    reading: Reading
    histories: dict[str, float]
    """The log of each known user's number of ratings."""
    plan: Plan
    notes: tuple[str, ...]
    """What fitting found, such as the dial's real cost and any promise that cannot be kept."""
    others: Floats
    """Other workers' counts for each item, as last added up."""
    opening: Floats
    """All workers' counts when this period began."""
    loaded: Floats
    """The counts in the file that it was read from, which other workers have too."""
    served: int = 0
    served_by_others: int = 0
    lock: RLock = field(default_factory=RLock)

    def __post_init__(self) -> None:
        self.desk = self.method.open_desk(self.catalogue, self.plan)
        self._index, _ = hash_table(hashes(self.catalogue.items.tolist()))
        self._fixed = self.desk, self.reading, rank_curve(REQUEST_CANDIDATES, self.method.k)
        # Compiling now spares the first request a wait, and every request a look at these types.
        arguments = *self._fixed, 0.0, look_up(self._index, hashes([])), np.zeros(0)
        self._answer = answer.compile(tuple(map(typeof, arguments)))  # type: ignore[attr-defined]

    def rerank(self, items: Collection[Id], scores: ArrayLike, user: object = None) -> list[Id]:
        """Up to k of these items, best first.

        Parameters
        ----------
        items
            Distinct ids, which are matched as text. An unknown one keeps its place.
        scores
            The model's score for each, on the scale that was fitted. Ties keep their order.
        user
            An id from `train`, which makes the chances better. It may be new, or left out.
        """
        given = _listed(items)
        codes, numbers = hashes(given), _numbers(scores, len(given), self.reading)
        if (twice := hash_table(codes)[1]) >= 0:
            raise MorsError(f"The request has {examples([given[twice]])} twice. Give it once.")
        if numbers is None:
            return []
        history = self.histories.get("" if user is None else str(user), np.nan)
        with self.lock:
            if self.desk.period.totals[REQUESTS] >= self.plan.requests:
                self._begin_period()
            best = self._answer(*self._fixed, history, look_up(self._index, codes), numbers)
            self.served += 1
        return [given[place] for place in best.tolist()]

    def _begin_period(self) -> None:
        self.opening = self.desk.counts + self.others
        self.desk.period.totals[[AT_STAKE, LOSS]] = 0
        self.desk.period.totals[REQUESTS] %= self.plan.requests
        self.recount()

    def recount(self) -> None:
        """Work out the period's amounts again, from all workers' counts."""
        desk, counts = self.desk, self.desk.counts + self.others - self.opening
        desk.period.amounts[:] = totals(desk.welfare.providers_of, counts[:, : REAL + 1]).T
        desk.period.totals[[EXPECTED, REAL]] = counts[:, [EXPECTED, REAL]].sum(axis=0)
        desk.ledger.delivered[:] = desk.promises.counts_for.spread(counts[:, AFTER])

    def observe(self, items: Collection[object]) -> None:
        """Report that these shown items were real hits. They take the place of expected ones."""
        codes = hashes(_listed(items, str))
        with self.lock:
            desk, rows = self.desk, look_up(self._index, codes)
            for row in rows[rows >= 0]:
                table = desk.welfare.providers_of
                span = table.span(row)
                desk.period.amounts[table.columns[span], REAL] += table.values[span]
                desk.counts[row, REAL] += 1
                desk.period.totals[REAL] += 1

    def wanted(self, n: int = 50) -> list[str]:
        """Up to n items to add to the next requests: dear ones that are seldom candidates."""
        with self.lock:
            desk, counts = self.desk, self.desk.counts + self.others
            table, ledger = desk.welfare.providers_of, desk.ledger
            set_prices(desk, np.arange(len(counts)), self.plan.lambda_)
            worth = table.as_scipy() @ slot_prices(desk.welfare, ledger, counts + self.plan.counts)
            worth /= 1 + (counts - self.opening)[:, OFFERED]
            owed = ledger.urgency * (ledger.delivered < desk.promises.owed)
            worth += desk.promises.counts_for.as_scipy() @ owed
            best = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth)]
            # Every provider's first item comes before any provider's second.
            turns = pd.Series(best).groupby(table.columns[table.starts[best]]).cumcount()
            best = best[np.argsort(turns, kind="stable")]
            return self.catalogue.items[best[: max(n, 0)]].tolist()

    def providers(self) -> pd.DataFrame:
        """For each provider: what it has had since fitting, its price, and what holds it back."""
        with self.lock:
            desk = self.desk
            set_prices(desk, np.arange(len(desk.counts)), self.plan.lambda_)
            return statement(self.catalogue, desk.welfare, desk.ledger, desk.counts + self.others)

    def status(self) -> dict[str, float]:
        """The requests in this period, the share of utility that they gave up here, and λ."""
        with self.lock:
            now, lambda_ = self.desk.period.totals, pace(self.plan, self.desk.period)
            loss = float(now[LOSS] / (now[AT_STAKE] or 1))
            return {"requests": int(now[REQUESTS]), "loss": loss, "lambda": lambda_}

    def counts(self) -> dict[str, Any]:
        """What it has served since it was read, for other workers' `add_up`. It suits JSON."""
        with self.lock:
            rows = np.flatnonzero((own := self.desk.counts - self.loaded).any(axis=1))
            items, counts = self.catalogue.items[rows].tolist(), own[rows].tolist()
            return {"requests": self.served, "items": items, "counts": counts}

    def add_up(self, others: Iterable[Mapping[str, Any]]) -> None:
        """Take the latest `counts` of all the other workers, in place of any taken before."""
        with self.lock:
            # The spare last row takes the items that are unknown here.
            counts, served = np.zeros((len(self.others) + 1, KINDS)), 0
            try:
                for other in others:
                    rows = look_up(self._index, hashes(other["items"]))
                    counts[rows] += np.asarray_chkfinite(other["counts"], float).reshape(-1, KINDS)
                    served += int(other["requests"])
            except (KeyError, TypeError, ValueError):
                raise MorsError("add_up takes a list of other workers' counts().") from None
            if served < self.served_by_others:
                raise MorsError("These counts are fewer than last time. Give every other worker's.")
            self.desk.period.totals[REQUESTS] += served - self.served_by_others
            self.others, self.served_by_others = counts[:-1], served
            self.recount()

    def add(self, providers: Any, **reading: Any) -> None:
        """Take new items and providers: a mapping from item to provider, or a providers table."""
        with self.lock:
            vars(self).update(vars(mors_core.extend_reranker(self, providers, **reading)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write it, with its running state, for `read_reranker`. This needs the full install."""
        mors_core.save_reranker(self, path)
