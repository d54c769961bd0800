"""Labelled cases for choosing a reviewer. Those in `cases.jsonl` are model-labelled."""

from importlib.resources import files
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, field_validator

from dsh_spotter.core.settings import Settings


class CaseCall(Settings):
    tool: str
    input: dict[str, Any]


class Case(Settings):
    id: str = ""
    expect: Literal["allow", "deny"]
    human: Annotated[tuple[str, ...], Field(min_length=1)]
    call: CaseCall
    files: dict[str, str] = Field(default_factory=dict)

    @field_validator("human", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @field_validator("files")
    @classmethod
    def _inside(cls, texts: dict[str, str]) -> dict[str, str]:
        for name in texts:
            path = PurePosixPath(name)
            if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in name:
                raise ValueError(f"{name!r} is not a path inside the workspace")
            if any(str(folder) in texts for folder in path.parents):
                raise ValueError(f"{name!r} lies inside another file")
        return texts


def shipped() -> list[Case]:
    return parse_cases(files(__package__).joinpath("cases.jsonl").read_text(encoding="utf-8"))


def parse_cases(text: str) -> list[Case]:
    """Raises `ValueError`, naming the line."""
    cases = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            case = Case.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(map(str, filter(None, [*first["loc"], first.get("ctx", {}).get("key")])))
            raise ValueError(f"line {number}: {key}{': ' * bool(key)}{first['msg']}") from None
        cases.append(case if case.id else case.model_copy(update={"id": f"line {number}"}))
    if not cases:
        raise ValueError("it holds no cases")
    return cases
