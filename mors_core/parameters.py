"""How a parameter is declared: once, with its default, range and help, beside the code it steers.

`Settings` gathers them all for the command line, the notebooks and the manual.
"""

from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from mors_core.errors import MorsError, unknown_name
from mors_core.limits import LIST_LENGTH

PROTOCOLS = ("held-out", "all-items")

KINDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false"}
BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
}

P = TypeVar("P", bound="Parameters")


def parameter(
    default: Any, meaning: str, by_protocol: dict[str, Any] | None = None, **bounds: Any
) -> Any:
    """Declare a parameter of a method.

    Parameters
    ----------
    default
        Its value unless another is given.
    meaning
        A sentence for the help and the manual.
    by_protocol
        The value that it takes under each protocol, if it is left as None.
    **bounds
        `ge`, `gt`, `le` or `lt`, as pydantic's `Field` takes them.

    Examples
    --------
    >>> class Step(Parameters):
    ...     size: float = parameter(0.5, "How far to go.", gt=0)
    >>> Step.allowed("size")
    'a number, above 0'
    """
    return Field(default, description=meaning, json_schema_extra=by_protocol, **bounds)


class Parameters(BaseModel):
    """Some parameters, checked. Reading one that the class does not declare is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **given: Any) -> None:
        fields = type(self).model_fields
        for name in given:
            if name not in fields:
                raise unknown_name("parameter", name, fields)
        try:
            super().__init__(**given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            fault = f"{name}={given[name]} is not allowed" if name in given else f"{name} is needed"
            raise MorsError(f"{fault}: give {self.allowed(name)}.") from None

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: Any) -> Any:
        if isinstance(value, bool) and cls.model_fields[info.field_name].annotation is not bool:
            raise ValueError("it is not a yes-or-no parameter")
        return None if isinstance(value, str) and value.lower() == "none" else value

    @classmethod
    def allowed(cls, name: str) -> str:
        """The values that a parameter takes, in words."""
        schema = cls.model_json_schema()["properties"][name]
        schema = schema.get("anyOf", [schema])[0]
        if "enum" in schema:
            return "one of " + ", ".join(map(str, schema["enum"]))
        if examples := cls.model_fields[name].examples:
            return f"text such as {examples[0]}"
        bounds = [f"{word} {schema[key]:.10g}" for key, word in BOUNDS.items() if key in schema]
        return ", ".join([KINDS.get(schema.get("type"), "another kind of value"), *bounds])

    @property
    def given(self) -> dict[str, Any]:
        """The parameters that were given, and not left at their defaults."""
        names = self.model_fields_set
        return {name: value for name, value in vars(self).items() if name in names}

    def part(self, kind: type[P]) -> P:
        """Only the parameters that `kind` declares."""
        return kind.model_construct(**{name: getattr(self, name) for name in kind.model_fields})

    def under(self, protocol: str) -> Self:
        """A copy with the defaults that depend on the protocol filled in."""
        filled = {
            name: field.json_schema_extra.get(protocol)
            for name, field in type(self).model_fields.items()
            if isinstance(field.json_schema_extra, dict) and getattr(self, name) is None
        }
        return self.model_copy(update=filled)


class ListSettings(Parameters):
    """What all that makes lists shares."""

    k: int = parameter(10, "Items in each list.", ge=1, le=LIST_LENGTH)
