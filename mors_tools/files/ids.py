"""Matching ids between tables, and stopping when two tables do not use the same ones."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from mors_core.compiled import Ints
from mors_core.errors import MorsError, examples
from mors_tools.files.cells import Table
from mors_tools.files.columns import HELD_OUT

OUTPUTS = ("lists", "scores")
USE_ORIGINAL_IDS = "export the original ids, not row numbers"


def all_ids(groups: Iterable[pd.Index]) -> pd.Index:
    return reduce(pd.Index.union, groups, pd.Index([], dtype="str")).sort_values()


def ids_in(tables: Iterable[Table | None], column: str) -> pd.Index:
    return all_ids(table.text(column).categories for table in tables if table and column in table)


def positions(ids: pd.Categorical, among: pd.Index) -> Ints:
    """Where each id is in an index, or -1."""
    return among.get_indexer(ids.categories).astype(np.int32)[ids.codes]


def overlap(table: Table, column: str, known: pd.Index) -> float:
    """A table may be partial, or hold extra ids. If it is mostly both, its ids are wrong."""
    ids = table.text(column).categories
    return len(ids.intersection(known)) / min(len(ids), len(known)) if len(known) else 1


def refuse_unknown(table: Table, column: str, new: pd.Index, known: pd.Index, cause: str) -> None:
    raise MorsError(
        f"{table.name}: {len(new):,} {column} ids are not in the other files, such as "
        f"{examples(new)}. The ids there look like {examples(known)}. Ids are text, so {cause}."
    )


def _check_spelling(tables: list[Table], column: str) -> list[str]:
    """Catch ids that a tool has made numbers of, so that 011 in one table is 11.0 in another."""
    tables, notices = [table for table in tables if column in table], []
    ids = {at: pd.Series(table.text(column).categories) for at, table in enumerate(tables)}
    if len(ids) < 2 or not any(own.str.contains(r"^0\d|\.0*$").any() for own in ids.values()):
        return []
    rows = pd.concat(ids, names=["at"]).rename("id").reset_index("at")
    rows["bare"] = rows["id"].str.replace(r"^0*(\d+?)(\.0*)?$", r"\1", regex=True)
    rows["usual"] = rows.groupby("bare")["id"].transform("first")
    # Two spellings in one table are two ids.
    apart = rows["bare"].isin(rows["bare"][rows.duplicated(["at", "bare"])])
    shared = rows["at"][rows["bare"].duplicated() & (rows["id"] == rows["usual"])]
    for at, odd in rows[(rows["id"] != rows["usual"]) & ~apart].groupby("at"):
        # A large, untidy file has a few by chance.
        if len(odd) > 0.01 * (shared == at).sum():
            cause = "a leading 0 or a final .0 makes another id: save them as text"
            refuse_unknown(tables[at], column, odd["id"], odd["usual"], cause)
        what = f"{column} ids such as {examples(odd['id'])} differ from others only by zeros"
        notices.append(f"{tables[at].name}: {what}, and are kept apart ({len(odd):,} in all).")
    return notices


def _check_order(tables: list[Table]) -> None:
    """A file with no header may have the item first. The other files must say that it has not."""
    items = ids_in([table for table in tables if "user" not in table.guessed], "item")
    fitting = [table for table in tables if overlap(table, "item", items) >= 0.5]
    for table in [table for table in tables if "user" in table.guessed]:
        swapped = overlap(table, "user", items), overlap(table, "item", ids_in(fitting, "user"))
        if not len(items) or (table not in fitting and min(swapped) >= 0.5):
            kind, users = table.kind, examples(table.text("user").categories)
            raise MorsError(
                f"{table.name} has no header, and no other file shows that {users} are users. If "
                f"they are items, give --columns {kind}:item=1,{kind}:user=2. If they are users, "
                f"--columns {kind}:user=1,{kind}:item=2."
            )


def _check_known(table: Table, column: str, others: list[Table]) -> None:
    """Some ids may be new. How many depends on the table, and on what there is to compare it to."""
    ids, is_output = table.text(column).categories, table.kind in OUTPUTS
    # One model's ids are no evidence for another's, while there are data to check them by.
    data = [other for other in others if other.kind not in OUTPUTS and column in other]
    known = ids_in((data or others) if is_output else others, column)
    kinds, new = {other.kind for other in data}, ids.difference(known)
    shared, cause = overlap(table, column, known), USE_ORIGINAL_IDS
    if is_output and "train" in kinds:
        row_numbers = "0" in new and ids.isin([str(row) for row in range(len(ids))]).all()
        is_wrong = len(new) > 0 if column == "item" else row_numbers or shared < 0.5
    elif "user" not in table or (is_output and "providers" in kinds):
        is_wrong = shared < 0.5
    else:
        # A few ids may all be new, but a test's items cannot be hits if no other file has them.
        is_judged = is_output or (column == "item" and table.kind in HELD_OUT)
        is_wrong = shared == 0 and (is_judged or len(ids) > 10)
    joined = new[new.str.contains(" ") & is_output]
    if len(joined) and joined.str.split().map(set(known).issuperset).all():
        is_wrong, cause = True, "if these are lists of ids, call their column item_list"
    if is_wrong:
        refuse_unknown(table, column, new, known, cause)


def check_ids(given: Iterable[Table | None]) -> list[str]:
    """Check each table's ids against all the others, and return notices. The surest goes first."""
    tables = [table for table in given if table and table.kind != "self"]
    notices = _check_spelling(tables, "user") + _check_spelling(tables, "item")
    _check_order(tables)
    # The blame goes to the least sure table that does not fit, and to a catalogue last.
    for table in sorted(tables, key=lambda table: "user" in table)[::-1]:
        for column in [column for column in ("item", "user") if column in table]:
            _check_known(table, column, [other for other in tables if other is not table])
    return notices


def case_twins(ids: pd.Index, kind: str) -> list[str]:
    """A notice of ids that may be one thing spelt twice. Only the user can know, so they stay."""
    plain = pd.Series(ids.str.lower().str.replace(" ", ""), ids)
    twins = plain[plain.duplicated(keep=False)].sort_values(kind="stable").index
    notice = f"{kind} that differ only in case or spacing, such as {examples(twins, 2)}, are kept"
    return [f"{notice} apart ({len(twins):,} in all)."] * any(twins)
