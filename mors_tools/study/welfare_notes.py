"""What `provider-welfare` tells its user: what stopped it, who paid, and who is still short."""

from copy import deepcopy

import numpy as np

from mors_core.compiled import Floats
from mors_core.records import Candidates, Catalogue, Lists, Training
from mors_core.records.lists import DialCheck
from mors_core.reranking.welfare.auction import STRONGEST, bidders, is_spent, play_round
from mors_core.reranking.welfare.counts import AFTER, OFFERED, tallies, totals
from mors_core.reranking.welfare.ledger import Ledger, highest_price, open_ledger
from mors_core.reranking.welfare.market import Market, build_market
from mors_core.reranking.welfare.promises import build_promises, parse_shares
from mors_core.reranking.welfare.provider_welfare import ProviderWelfare
from mors_core.reranking.welfare.statement import obstacles

MOST_NAMED = 10
NO_PLAN = "had no validation data to plan on, so its prices knew nothing of what was to come"


def _binding_limit(market: Market, ledger: Ledger, method: ProviderWelfare) -> str | None:
    """Which limit stands in the way of more welfare: found by lifting each, on a copy."""
    if not highest_price(market, ledger):
        return None
    trial, no_budget = deepcopy(ledger), market.limits._replace(budget=np.inf)
    users, lambda_ = bidders(market), STRONGEST * market.slot
    if not is_spent(market, ledger):
        play_round(market._replace(limits=no_budget), trial, users, lambda_)
    if is_spent(market, ledger) or trial.total_loss[0] > market.limits.budget:
        return f"max_loss={method.max_loss:g}"
    unlimited = no_budget._replace(
        allowances=np.full(len(market.limits.allowances), np.inf), pinned=0
    )
    play_round(market._replace(limits=unlimited), trial, users, lambda_)
    unpinned = (trial.lists != ledger.lists)[:, : market.limits.pinned].any()
    if unpinned or (trial.losses > market.limits.allowances).any():
        return f"max_user_loss={method.max_user_loss:g}"
    return "a lack of slots and candidates"


def checked(check: DialCheck, dial: float) -> str:
    if np.isnan(check.loss):
        return "The dial was not checked against real hits. That takes validation ratings."
    low, high = check.loss - check.margin, check.loss + check.margin
    cost = f"{check.loss:z.1%} of their real hits (95% interval {low:z.1%} to {high:z.1%})"
    tried = f"The dial was checked on {check.users:,} validation users who had a hit to lose"
    if check.budget == dial:
        return f"{tried}. It cost {cost}."
    return (
        f"{tried}, and could not be trusted in full. The budget was tightened from {dial:g} to "
        f"{check.budget:.2g} of the expected hits, which cost {cost}."
    )


def _who_paid(ledger: Ledger, candidates: Candidates, training: Training, k: int) -> str:
    users = np.flatnonzero(candidates.lengths)
    lost, at_stake = ledger.losses[users], candidates.top_utility(k)[users]
    paid = (lost > 1e-12) & (at_stake > 0)
    if not paid.any():
        return "No user gave anything up."
    unit = "what their top k is worth" if candidates.chances is None else "their expected hits"
    worst = (lost[paid] / at_stake[paid]).max()
    sentence = f"{paid.sum():,} of {len(users):,} users paid, at most {worst:.1%} of {unit}."
    light = np.argsort(training.ratings.lengths[users], kind="stable")[: len(users) // 5]
    if not len(training.ratings.values) or not at_stake[light].any():
        return sentence
    shares = (f"{lost[some].sum() / at_stake[some].sum():z.1%}" for some in (slice(None), light))
    return sentence + " All users gave up {}, and the fifth with fewest ratings {}.".format(*shares)


def _below_the_floor(market: Market, ledger: Ledger, offered: Floats, limit: str | None) -> str:
    floor, providers = market.welfare.aim.enough, len(offered)
    short, unable = ledger.exposure[:providers] < floor - 1e-9, int((offered < floor).sum())
    reasons = [f"{unable:,} are among too few users' candidates"] if unable else []
    if short.sum() > unable:
        reasons.append(f"{short.sum() - unable:,} are held back by {limit}")
    sentence = f"{short.sum():,} of {providers:,} providers are below the floor of {floor:g}"
    return f"{sentence}: {', and '.join(reasons)}." if reasons else f"{sentence}."


def promise_notes(catalogue: Catalogue, method: ProviderWelfare, counts: Floats) -> list[str]:
    """How the promises fared. One that is not kept is named, with its cause."""
    slots, shares = counts[:, AFTER].sum(), parse_shares(method.min_share, catalogue)
    table, owed = build_promises(catalogue, method.min_share, slots)
    own, names = totals(table, counts), catalogue.providers[catalogue.promised_slots > 0]
    given, causes, is_short = own[AFTER], obstacles(own, owed), own[AFTER] < owed - 1e-6
    notes, short = [], np.flatnonzero(is_short[: len(names)])
    if len(short):
        each = [f"{names[at]} has {given[at]:.0f} of {owed[at]:.0f} ({causes[at]})" for at in short]
        named = "; ".join(each[:MOST_NAMED]) + "; and others" * (len(short) > MOST_NAMED)
        notes.append(
            f"min_slots is not met for {len(short):,} of {len(names):,} providers: {named}."
        )
    elif len(names):
        notes.append(f"min_slots is met for every provider who has it ({len(names):,} in all).")
    for at, (group, share) in enumerate(shares.items(), len(names)):
        missed = f"so min_share's {share:.1%} is not met ({causes[at]})"
        ending = missed if is_short[at] else "which meets min_share"
        notes.append(f"The group {group} has {given[at] / slots:.1%} of the slots, {ending}.")
    return notes


def account(
    method: ProviderWelfare, candidates: Candidates, training: Training, lists: Lists
) -> list[str]:
    """All that there is to say of the method's lists."""
    catalogue, check, chosen = training.catalogue, lists.check, candidates.positions(lists.items)
    market = build_market(candidates, catalogue, method, check.budget)
    ledger, counts = open_ledger(market, chosen, training.past), tallies(market, chosen)
    top, kept = map(candidates.total_utility, (candidates.first(method.k), chosen))
    ledger.losses[:], ledger.total_loss[0] = top - kept, (top - kept).sum()
    if method.is_online:
        limit: str | None = "the limits, or by the order of the requests"
        ending = "served users one at a time" if candidates.validation else NO_PLAN
    else:
        limit = _binding_limit(market, ledger, method)
        if limit and limit.startswith("max_loss") and check.budget < method.max_loss:
            limit += f", tightened to {check.budget:.2g}"
        ending = f"was stopped by {limit}" if limit else "met its aim before it reached max_loss"
    notes = [f"{method.name} {ending}. {_who_paid(ledger, candidates, training, method.k)}"]
    if method.aim == "floor":
        offered = market.welfare.providers_of.spread(counts[:, OFFERED])
        notes.append(_below_the_floor(market, ledger, offered[: len(catalogue.providers)], limit))
    return [*notes, *promise_notes(catalogue, method, counts), checked(check, method.max_loss)]
