"""Rows of a NumPy record array, declared as classes so that an editor and mypy can follow them."""

import functools
import typing
from collections.abc import Iterator
from typing import Annotated, Any, Protocol, Self, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Byte = Annotated[int, np.uint8]


class Row:
    """A subclass only declares fields. The rows are NumPy records, which read as `row.name`,
    compiled or not.

    A field is an int, a float, a bool or another Row. `Annotated` gives any other NumPy type,
    and then a shape if the field is an array.
    """

    if typing.TYPE_CHECKING:

        def __getitem__(self, field: str) -> Any: ...
        def __setitem__(self, field: str, value: object) -> None: ...


R = TypeVar("R", bound=Row, covariant=True)


class Rows(Protocol[R]):
    """An array of rows. A field's name gives that column."""

    dtype: Any

    @overload
    def __getitem__(self, index: int, /) -> R: ...
    @overload
    def __getitem__(self, index: slice, /) -> Self: ...
    @overload
    def __getitem__(self, index: str, /) -> NDArray[Any]: ...
    def __setitem__(self, index: object, value: object, /) -> None: ...
    def __iter__(self) -> Iterator[R]: ...
    def __len__(self) -> int: ...
    def copy(self) -> Self: ...
    def tolist(self) -> list[tuple[Any, ...]]: ...


@functools.cache
def _dtype(kind: Any) -> np.dtype[np.generic]:
    """The dtype for a Row class, or for the annotation of one of its fields."""
    if typing.get_origin(kind) is Annotated:
        _, item, *shape = typing.get_args(kind)
        return np.dtype((_dtype(item), tuple(shape)))
    if not issubclass(kind, Row):
        return np.dtype(np.int64 if kind is int else kind)
    fields = typing.get_type_hints(kind, include_extras=True).items()
    layout = np.dtype([(name, _dtype(annotation)) for name, annotation in fields], align=True)
    return np.dtype((np.record, layout))


def rows(kind: type[R], length: int = 1) -> Rows[R]:
    """A record array of `length` rows with the fields of `kind`, filled with zeros."""
    return typing.cast(Rows[R], np.zeros(length, _dtype(typing.cast(Any, kind))))
