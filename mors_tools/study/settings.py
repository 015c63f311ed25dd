"""Every parameter in one flat record, gathered from the methods that declare them."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import PlainSerializer, WrapValidator, create_model

from mors_core.errors import MorsError
from mors_core.method import Method
from mors_core.parameters import ListSettings, Parameters, parameter
from mors_core.records.splits import SplitSettings
from mors_core.scoring.scorer import Scorer
from mors_core.scoring.shortlist import ShortlistSettings
from mors_tools.files.masks import MaskSettings
from mors_tools.study.methods import METHODS, SCORERS
from mors_tools.study.scales import ScaleSettings


def _name_or_own(value: Any, as_name: Any) -> Any:
    value = value() if isinstance(value, type) and issubclass(value, Scorer) else value
    return value if isinstance(value, Scorer) else as_name(value)


def _gathered() -> type[Parameters]:
    base: Any = Annotated[
        Literal[SCORERS] | None,
        WrapValidator(_name_or_own),
        PlainSerializer(lambda value: value and str(value)),
    ]
    meaning = (
        "Scorer that re-rankers start from. Unset: cf-item under held-out and ease under "
        "all-items, or another if that cannot work on the data; the output names it."
    )
    of_the_run = create_model("Run", __base__=Parameters, base=(base, parameter(None, meaning)))
    of_the_scores = [ShortlistSettings, ScaleSettings, MaskSettings]
    parts: list[Any] = [ListSettings, SplitSettings, of_the_run, *of_the_scores]
    fields: dict[str, Any] = {
        name: (field.annotation, field)
        for part in [*parts, *METHODS.values()]
        for name, field in part.model_fields.items()
    }
    return create_model("Gathered", __base__=Parameters, **fields)


if TYPE_CHECKING:
    Gathered = Any
else:
    Gathered = _gathered()


class Settings(Gathered):
    """All parameters of a run. `None` means: chosen as that parameter's help says.

    Examples
    --------
    >>> Settings.parse({"k": "5"}).k
    5
    """

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate names and values, which may be text as typed on a command line."""
        settings = cls(**given)
        if settings.pool is not None and settings.pool < settings.k:
            raise MorsError(f"pool={settings.pool} is less than k={settings.k}. Raise pool.")
        return settings

    @classmethod
    def including(cls, methods: Iterable[Method]) -> type[Self]:
        """The same, with the parameters that users' own methods add."""
        fields: dict[str, Any] = {
            name: (Annotated[field.annotation, *field.metadata, None], getattr(method, name))
            for method in methods
            for name, field in type(method).model_fields.items()
            if name not in cls.model_fields
        }
        return create_model("Settings", __base__=cls, **fields) if fields else cls

    def changed(self) -> dict[str, Any]:
        """The parameters that differ from their defaults."""
        return self.model_dump(exclude_defaults=True)
