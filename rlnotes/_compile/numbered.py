"""For compiled code: a whole number that carries facts, as a subclass of int does in Python."""

import operator
from typing import Any

from numba import types
from numba.core.imputils import impl_ret_borrowed, lower_cast, lower_getattr_generic
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, overload, register_model


class Numbered(types.Type):  # type: ignore[misc]
    """numba's type for an int with the fields of the named tuple `facts` as its attributes."""

    def __init__(self, facts: Any) -> None:
        self.facts = facts
        super().__init__(facts.instance_class.__name__.strip("_"))

    @property
    def key(self) -> Any:
        return self.facts

    def can_convert_to(self, context: Any, other: Any) -> Any:
        return {types.int64: Conversion.promote, types.float64: Conversion.safe}.get(other)


@register_model(Numbered)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Numbered) -> None:
        super().__init__(manager, kind, [("number", types.int64), ("facts", kind.facts)])


@intrinsic  # type: ignore[untyped-decorator]
def numbered(context: Any, number: Any, facts: Any) -> Any:
    """The number, with the fields of a NamedTuple as its attributes."""
    kind = Numbered(facts)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = context.make_helper(builder, kind)
        both.number, both.facts = values
        return impl_ret_borrowed(context, builder, kind, both._getvalue())

    return kind(types.int64, facts), build


@infer_getattr
class _Facts(AttributeTemplate):  # type: ignore[misc]
    key = Numbered

    def generic_resolve(self, kind: Numbered, name: str) -> Any:
        return dict(zip(kind.facts.fields, kind.facts.types, strict=True)).get(name)


@lower_getattr_generic(Numbered)  # type: ignore[untyped-decorator]
def _fact(context: Any, builder: Any, kind: Numbered, value: Any, name: str) -> Any:
    index = kind.facts.fields.index(name)
    fact = builder.extract_value(context.make_helper(builder, kind, value).facts, index)
    return impl_ret_borrowed(context, builder, kind.facts.types[index], fact)


@lower_cast(Numbered, types.Number)  # type: ignore[untyped-decorator]
def _number(context: Any, builder: Any, kind: Numbered, wanted: Any, value: Any) -> Any:
    number = context.make_helper(builder, kind, value).number
    return context.cast(builder, number, types.int64, wanted)


@overload(int, strict=False)  # type: ignore[untyped-decorator]
def _int(value: Any) -> Any:
    return (lambda value: value + 0) if isinstance(value, Numbered) else None


@overload(operator.getitem)  # type: ignore[untyped-decorator]
def _item(table: Any, index: Any) -> Any:
    def item(table: Any, index: Any) -> Any:
        if not index + 0 < len(table):  # numba checks no index here, in code of ours
            raise IndexError
        return table[index + 0]

    return item if isinstance(index, Numbered) else None
