"""Slots that are owed: `min_slots` to single providers, and `min_share` to groups of them."""

import re
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from mors_core.compiled import Floats
from mors_core.errors import MorsError, unknown_name
from mors_core.records import Catalogue, Sparse

SHARE = r"\s*(\S.*?)\s*:\s*(0?\.\d+|0|1(?:\.0*)?)\s*(?:,|$)"


class Promises(NamedTuple):
    """Those to providers come first, and then those to groups."""

    counts_for: Sparse
    """Items by promises: how much of a slot each item gives towards each."""
    owed: Floats


def parse_shares(min_share: str | None, catalogue: Catalogue) -> dict[str, float]:
    """The share of all slots that is promised to each group."""
    pairs = re.findall(SHARE, min_share or "")
    for group, _ in pairs:
        if catalogue.groups is None:
            raise MorsError("min_share needs a providers file with a group column.")
        if group not in catalogue.groups.categories:
            raise unknown_name("group", group, catalogue.groups.categories)
    shares = {group: float(share) for group, share in pairs}
    if len(shares) < len(pairs) or sum(shares.values()) > 1 + 1e-9:
        raise MorsError(
            f"min_share={min_share} must name each group once, and add up to 1 or less."
        )
    return shares


def build_promises(catalogue: Catalogue, min_share: str | None, slots: float) -> Promises:
    """What is owed, out of so many slots in all."""
    table, shares = catalogue.providers_of, parse_shares(min_share, catalogue)
    promised = np.flatnonzero(catalogue.promised_slots)
    members = np.array([catalogue.group_names == one for one in shares]).reshape(-1, table.width)
    # Each co-provider has the whole slot, but their groups share it.
    parts = [table.pattern().as_scipy()[:, promised], table.as_scipy() @ csr_array(members.T)]
    owed = np.append(catalogue.promised_slots[promised], slots * np.array([*shares.values()]))
    return Promises(Sparse.from_scipy(hstack(parts, format="csr")), owed)
