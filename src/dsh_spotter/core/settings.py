"""The base of every config section."""

import difflib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError


def _no_booleans(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a whole number, not true or false")
    return value


Count = Annotated[int, Field(ge=0, le=2**31 - 1), BeforeValidator(_no_booleans)]
Positive = Annotated[int, Field(ge=1, le=2**31 - 1), BeforeValidator(_no_booleans)]


class Settings(BaseModel):
    """Fields are snake_case here and camelCase in the file. Their docstrings become the reference."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [info.alias or name for name, info in cls.model_fields.items()]
        for key in data:
            if key not in known:
                nearest = difflib.get_close_matches(str(key), known, n=1, cutoff=0)
                hint = f"did you mean {nearest[0]}?" if nearest else "this section has no keys"
                raise PydanticCustomError("unknown_key", "unknown key; {hint}", {"key": key, "hint": hint})
        # A key with nothing after its colon reads as if it were not there.
        return {key: value for key, value in data.items() if value is not None}
