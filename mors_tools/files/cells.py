"""A table's cells as ids, numbers or times, with errors that point at the line."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_list_like, is_numeric_dtype

from mors_core import limits
from mors_core.compiled import Bools, Floats, Ints
from mors_core.errors import MorsError
from mors_tools.files.writing import FORMULA

ODD_SPACES = "[\xa0\u2000-\u200a\u202f]"
# Most ids are like this, and need no cleaning.
PLAIN_ID = "[A-Za-z0-9_.:-]{0,64}"
NUMBER = r"\s*[-+]?\d+([.,]\d+)?\s*"
FLOAT = r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)"
NOT_A_NUMBER = "is not a number. Fix it or remove the row."
SINGLE = ("float32", "Float32", "float[pyarrow]")
YES_OR_NO = {"true": 1, "false": 0, "yes": 1, "no": 0, "t": 1, "f": 0, "y": 1, "n": 0}


def holds_lists(column: pd.Series, *or_types: type) -> bool:
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.types.is_nested(column.dtype.pyarrow_dtype)
    return column.dtype == object and column.map(type).isin([list, np.ndarray, *or_types]).any()


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The frame's index is each row's place in the source. With no header, columns are numbers."""

    name: str
    frame: pd.DataFrame
    unit: str = "line"
    is_csv: bool = False
    kind: str = ""
    header: Mapping[str, str] = field(default_factory=dict)
    """The source's own name for each of our columns."""
    guessed: Sequence[str] = ()
    """The columns whose meaning neither the source nor the user has given."""
    notices: tuple[str, ...] = ()
    """A sentence for each kind of row left out, and each guess made."""
    _texts: dict[str, pd.Categorical] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame) -> Self:
        """A frame's columns, with any named index that does not repeat one."""
        names = [n for n in frame.index.names if n is not None and n not in frame.columns]
        frame = (frame.reset_index(names) if names else frame).rename(columns=str)
        return cls(name, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), "row")

    def __contains__(self, column: str) -> bool:
        return column in self.frame

    def __len__(self) -> int:
        return len(self.frame)

    def where(self, keep: Bools) -> "Table":
        return self if keep.all() else replace(self, frame=self.frame[keep])

    def take(self, rows: Ints) -> "Table":
        return self if len(rows) == len(self) else replace(self, frame=self.frame.iloc[rows])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.frame.index[row]}"

    def noting(self, count: int | None, what: str) -> "Table":
        """With one more notice, unless its count is 0."""
        notice = f"{self.name}: {what}{f' ({count:,} in all)' if count else ''}."
        return self if count == 0 else replace(self, notices=(*self.notices, notice))

    def is_sequence(self, column: str) -> bool:
        """Whether RecBole's header says that spaces separate several values."""
        return self.header.get(column, "").strip().endswith(":token_seq")

    def refuse(self, bad: Bools | pd.Series, column: str, problem: str) -> None:
        """Stop at the first bad row, if there is one."""
        if count := bad.sum():
            value = str(self.frame[column].iloc[row := int(np.argmax(bad))])[:60]
            problem += f" ({count:,} rows are like this.)" * int(count > 1)
            raise MorsError(f"{self.name}, {self.place(row)}: the {column} {value!r} {problem}")

    def text(self, column: str, *, may_be_empty: bool = False) -> pd.Categorical:
        """A column as ids: trimmed, in one Unicode form, and otherwise exactly as written."""
        if column not in self._texts:
            self._texts[column] = self._parse_text(column)
        if "" in (ids := self._texts[column]).categories[:1] and not may_be_empty:
            self.refuse(
                ids.codes == 0, column, "is empty. Fill it in, or remove a note or a total."
            )
        return ids

    def one_for_each(self, owner: str, column: str, numbers: Floats | None = None) -> pd.Series:
        """Each provider's or user's value in a column. It need only be on one of their rows."""
        names = self.text(owner, may_be_empty=owner == "provider").astype("str")
        given = self.text(column, may_be_empty=True).astype("str") if numbers is None else numbers
        values = pd.Series(given, names).where((names != "") & (given != ""))
        first = values.groupby(level=0).first()
        if (second := values.notna() & (values != first[names])).any():
            name, advice = second.idxmax(), f", or give --columns {column}=none" * (owner != "user")
            problem = f"is a second {column} for {name!r}, who also has {str(first[name])!r}."
            self.refuse(second, column, f"{problem} Give each {owner} one{advice}.")
        return first

    def _parse_text(self, column: str) -> pd.Categorical:
        values = self.frame[column]
        if holds_lists(values, dict, set):
            self.refuse(values.map(is_list_like), column, "is a list. Give each value a row.")
        codes, uniques = pd.factorize(values, use_na_sentinel=False)
        ids = pd.Series(np.asarray(uniques, object), dtype=object)
        # Frames often hold whole-number ids as floats, when a missing value forced them to.
        if infer_dtype(ids) == "floating" and (ids.dropna() % 1 == 0).all():
            ids = ids.astype("Float64").astype(float)
            rounded = ids.abs().to_numpy() >= 2 ** (24 if uniques.dtype in SINGLE else 53)
            self.refuse(rounded[codes], column, "is too long for a float. Read the ids as text.")
            ids = ids.astype("Int64")
        ids = ids.astype("str").fillna("")
        if not ids.str.fullmatch(PLAIN_ID).all():
            ids = self._cleaned(ids, codes, column)
        recodes, categories = pd.factorize(ids, sort=True)
        return pd.Categorical.from_codes(recodes[codes], categories, validate=False)

    def _cleaned(self, ids: pd.Series, codes: Ints, column: str) -> pd.Series:
        ids = ids.str.normalize("NFC").str.replace(ODD_SPACES, " ", regex=True)
        ids = ids.str.strip().str.strip("\ufeff\u200b")
        if self.is_csv:
            ids = ids.where(~ids.str.match(f"'{FORMULA}"), ids.str[1:])
        long = ids.str.len().to_numpy() > limits.FIELD_CHARACTERS
        self.refuse(long[codes], column, f"is over {limits.FIELD_CHARACTERS:,} characters long.")
        tall = ids.str.contains("[\r\n]").to_numpy() & (column in ("user", "item", "provider"))
        self.refuse(tall[codes], column, "runs over several lines. Close its quote, or join them.")
        return ids

    def numbers(self, column: str, *, finite: bool = True) -> Floats:
        """A column as numbers. With `finite` off, infinities and blanks (as NaN) may pass."""
        values = self.frame[column]
        if is_numeric_dtype(values):
            numbers = values.to_numpy(np.float64, na_value=np.nan, copy=True)
        else:
            numbers = self._parse_numbers(values.astype("str").fillna(""), column)
        self.refuse(~np.isfinite(numbers) & finite, column, NOT_A_NUMBER)
        huge = (np.abs(numbers) if finite else numbers) > limits.LARGEST
        self.refuse(huge, column, "is too large. Fix it or remove the row.")
        return numbers

    def _parse_numbers(self, texts: pd.Series, column: str) -> Floats:
        with suppress(pa.ArrowInvalid):
            return np.array(pa.array(texts).cast(pa.float64()))
        texts = texts.str.strip().str.lower()
        if not texts.str.isascii().all():  # Such as the full-width digits of a Japanese keyboard.
            texts = texts.str.replace(r"\d", lambda digit: str(int(digit[0])), regex=True)
            texts = texts.str.translate(str.maketrans("．，－＋", ".,-+"))
        if column in ("rating", "relevance") and texts.iloc[0] in YES_OR_NO:
            return texts.map(YES_OR_NO).to_numpy(np.float64, copy=True)
        with_comma = texts.str.fullmatch(r"[-+]?\d*,\d+(e[-+]?\d+)?")
        could_be_thousands = texts[with_comma].str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}").all()
        if could_be_thousands or texts.str.contains(".", regex=False).any():
            self.refuse(with_comma, column, "has a comma of unclear meaning. Write 1.5 or 1500.")
        texts = texts.str.replace(",", ".").replace("", "nan")
        self.refuse(~texts.str.fullmatch(FLOAT), column, NOT_A_NUMBER)
        return np.array(pa.array(texts).cast(pa.float64()))

    def times(self, column: str) -> Floats:
        """A column of numbers or ISO dates, as numbers that sort in time order. A blank is NaN."""
        values = self.frame[column]
        first = next((str(one) for one in values.array if pd.notna(one) and str(one).strip()), "0")
        if is_numeric_dtype(values) or re.fullmatch(NUMBER, first):
            return self.numbers(column, finite=False)
        stamps = values.astype("str").fillna("").str.strip()
        dates = pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True)
        problem = "is not a date like 2024-01-31. Rewrite it, or give --columns timestamp=none."
        self.refuse(dates.isna() & (stamps != ""), column, problem)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()
