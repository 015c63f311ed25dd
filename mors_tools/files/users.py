"""Which group each user is in."""

import pandas as pd

from mors_core.errors import examples
from mors_tools.files.columns import USERS, Reading
from mors_tools.files.ids import USE_ORIGINAL_IDS, overlap, refuse_unknown
from mors_tools.files.tables import Source, read_table


def read_user_groups(
    source: Source, reading: Reading, users: pd.Index
) -> tuple[pd.Series, list[str]]:
    """From `user,group`: the group of each user who has one, by id, and notices."""
    table = read_table(source, USERS, reading)
    first = table.one_for_each("user", "group")
    unknown = first.index.difference(users)
    if overlap(table, "user", users) < 0.5:
        refuse_unknown(table, "user", unknown, users, USE_ORIGINAL_IDS)
    table = table.noting(len(unknown), f"users such as {examples(unknown)} are in no other file")
    table = table.noting(first.reindex(users).isna().sum(), "some users have no group")
    return first, list(table.notices)
