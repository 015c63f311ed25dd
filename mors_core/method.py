"""What every method is: one class with its parameters, its dial and its algorithm."""

import re
from abc import abstractmethod
from inspect import cleandoc
from textwrap import fill
from typing import Any, ClassVar, NamedTuple

from mors_core.errors import MorsError
from mors_core.parameters import ListSettings, Parameters
from mors_core.records import Candidates, Dataset, Lists, Training


class Dial(NamedTuple):
    """The parameter that sets how hard a method pushes, and the variants to try it in.

    Examples
    --------
    >>> Dial("weight", 0.01, 100).at(0.5)
    1.0
    """

    parameter: str
    mildest: float
    strongest: float
    variants: tuple[dict[str, Any], ...] = ({},)
    """Settings of the method's other parameters. Tuning tries each."""
    is_whole: bool = False
    """Whether the parameter is a whole number. The method's class fills this in."""

    def at(self, strength: float) -> float:
        """The value a share of the way from mildest to strongest, on a log scale."""
        value = float(f"{self.mildest * (self.strongest / self.mildest) ** strength:.4g}")
        return round(value) if self.is_whole else value


class Method(Parameters):
    """A `Scorer`, whose top k are its lists, or a `Reranker` of a scorer's candidates.

    Its parameters are its fields. They are all that it may read, so they make its cache key.

    Examples
    --------
    >>> import mors_core as mors
    >>> mors.ItemKnn.name, str(mors.ItemKnn(knn_neighbours=50))
    ('item-knn', 'item-knn knn_neighbours=50')
    """

    name: ClassVar[str]
    """What users type. The default is the class's name, in lower case and with hyphens."""
    dial: ClassVar[Dial | None] = None
    """The parameter that tuning and trade-off curves turn."""
    shortlist: ClassVar[dict[str, Any]] = {}
    """Settings for its candidates, where it needs other defaults than the usual."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()
        if cls.dial:
            field = cls.model_fields.get(cls.dial.parameter)
            if field is None or min(cls.dial.mildest, cls.dial.strongest) <= 0:
                raise MorsError(f"{cls.name}'s dial needs one of its parameters, and ends above 0.")
            cls.dial = cls.dial._replace(is_whole=field.annotation in (int, int | None))
        cls.__doc__ = cls._with_parameters(cleandoc(cls.__doc__ or cls.name))

    @classmethod
    def _with_parameters(cls, text: str) -> str:
        """A docstring with a section made from the fields, so that each is described once."""
        lines = ["\n\nParameters\n----------"] * bool(cls.model_fields)
        for name, field in cls.model_fields.items():
            meaning = fill(
                field.description or "", 88, initial_indent="    ", subsequent_indent="    "
            )
            lines += [f"{name} : default {field.default!r}", meaning]
        about, *sections = re.split(r"(?=\n\n\w+\n---)", text)
        return "".join([about, "\n".join(lines), *sections])

    def check(self, dataset: Dataset) -> None:
        """Raise `MorsError` at once for data that the method could not finish on."""

    def __str__(self) -> str:
        """Its label in a table: its name, and the parameters that it was given."""
        return " ".join([self.name, *(f"{name}={value}" for name, value in self.given.items())])

    def __hash__(self) -> int:
        # A parameter's value need not be hashable.
        return hash(type(self))


class Reranker(Method, ListSettings):
    """A method that chooses each user's list from a scorer's candidates.

    Subclass it, declare its parameters, and write `rerank`.

    Examples
    --------
    >>> import mors_core as mors
    >>> class Discount(mors.Reranker):
    ...     weight: float = mors.parameter(0.1, "The penalty on the head.", ge=0)
    ...     dial = mors.Dial("weight", 0.01, 3)
    ...     def rerank(self, candidates, training):
    ...         penalty = self.weight * training.is_head[candidates.items]
    ...         return mors.Lists.best_by(candidates, candidates.scores - penalty, self.k)
    >>> table = mors.compare(mors.load(), [Discount(), Discount(weight=1)], protocol="all-items")
    >>> table["method"].tolist(), table["tail_share"].is_monotonic_increasing
    (['discount', 'discount weight=1.0'], True)
    """

    needs_training: ClassVar[bool] = False
    """Whether it reads the training ratings, so that `rerank` must be given them."""

    @abstractmethod
    def rerank(self, candidates: Candidates, training: Training) -> Lists:
        """Choose up to k distinct candidates for each user."""
