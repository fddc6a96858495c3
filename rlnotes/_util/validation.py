"""Checks on what users pass in, with errors that say what is wrong and what would be right."""

import dataclasses
import difflib
import functools
import reprlib
import typing
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo


class InputError(ValueError):
    """Input that rlnotes refuses. The message names the cause, so it needs no traceback."""


def number(low: float, high: float, *, above: bool = False, note: str = "") -> object:
    """The constraint for a number in a range, for use in `Annotated`."""
    bound: dict[str, Any] = {"gt" if above else "ge": low}
    span = f"above {low:,} and at most {high:,}" if above else f"from {low:,} to {high:,}"
    words = f"a number {span}" + (f", {note}" if note else "")
    return Field(**bound, le=high, allow_inf_nan=False, description=words)


def whole(low: int, high: int) -> object:
    """The constraint for a whole number in a range, for use in `Annotated`."""
    return Field(ge=low, le=high, description=f"a whole number from {low:,} to {high:,}")


Share = Annotated[float, number(0, 1)]
Amount = Annotated[float, number(-1_000_000_000, 1_000_000_000)]
Seed = Annotated[int, Field(ge=0, description="a whole number, 0 or more")]
Flag = Annotated[bool, Field(description="True or False")]


def describe(kind: Any) -> str:
    """The values that a type annotation allows, in words."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is Annotated:
        return next(p.description for p in parts if isinstance(p, FieldInfo) and p.description)
    if origin is Literal:
        return listed(map(repr, parts))
    if parts:
        return ", or ".join(map(describe, parts))
    return "None" if kind is type(None) else f"a {kind.__name__}"


def listed(words: Iterable[str], joint: str = "or") -> str:
    """Words as a phrase, such as "a, b or c"."""
    *most, last = words
    return f"{', '.join(most)} {joint} {last}" if most else last


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[object]:
    return TypeAdapter(kind)


def check(name: str, value: object, kind: Any) -> Any:
    """Return `value` as the annotated type `kind`, or raise an InputError about `name`."""
    if isinstance(value, np.generic):
        value = value.item()
    try:
        return _adapter(kind).validate_python(value, strict=True)
    except ValidationError:
        raise InputError(f"{name} must be {describe(kind)}, not {reprlib.repr(value)}.") from None


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among the known ones."""
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return f"Unknown {what} {reprlib.repr(name)}.{guess} Choose from {listed(map(repr, known))}."


@functools.cache
def settings_of(cls: Any) -> dict[str, Any]:
    """The annotation of each setting of a `Settings` class."""
    hints = typing.get_type_hints(cls, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(cls) if field.init}


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Settings:
    """Base of the frozen, keyword-only dataclasses whose annotations are checked."""

    def __new__(cls, *args: object, **settings: object) -> Self:
        known = settings_of(typing.cast(type, cls))
        if args:
            example = f"{cls.__name__}({next(iter(known))}={reprlib.repr(args[0])})"
            raise TypeError(f"{cls.__name__} takes its settings by name, as in {example}.")
        for name in settings:
            if name not in known:
                raise TypeError(unknown(f"{cls.__name__} setting", name, known))
        return super().__new__(cls)

    def __post_init__(self) -> None:
        for name, kind in settings_of(typing.cast(type, type(self))).items():
            object.__setattr__(self, name, self._checked(name, getattr(self, name), kind))

    def _checked(self, name: str, value: object, kind: Any) -> object:
        """The value to store for a setting. A subclass may accept more than the annotation."""
        return check(name, value, kind)

    def _default(self, field: dataclasses.Field[object]) -> object:
        """The value of a setting that `repr` leaves out."""
        return field.default

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        return dataclasses.replace(self, **changes)

    def __repr__(self) -> str:
        """Python that makes this object, naming only what differs from the defaults."""
        changed = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in dataclasses.fields(self)
            if field.init and getattr(self, field.name) != self._default(field)
        )
        return f"{type(self).__name__}({', '.join(changed)})"
