"""`reversed`, which numba lacks. As in Python it makes no copy, so a loop sees its own changes."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, impl_ret_borrowed, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from rlnotes._compile.subset.kinds import Indexable, Int, Range, matches
from rlnotes._compile.subset.registry import implements


@implements("item")
def item_at(items: Range, index: Int) -> Any:
    return items.start + index * items.step


@implements("item")
def _listed_item(items: Indexable, index: Int) -> Any:
    return items[index]


class _ReversedType(types.SimpleIteratorType):  # type: ignore[misc]
    def __init__(self, items: Any, item: Any) -> None:
        self.items = items
        super().__init__(f"reversed({items})", item)


@register_model(_ReversedType)
class _ReversedModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ReversedType) -> None:
        members = [("items", kind.items), ("left", types.EphemeralPointer(types.intp))]
        super().__init__(manager, kind, members)


def _length(context: Any, builder: Any, items: Any, value: Any) -> Any:
    return context.get_function(len, types.intp(items))(builder, [value])


@intrinsic  # type: ignore[untyped-decorator]
def reversed_iterator(context: Any, items: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        iterator = context.make_helper(builder, signature.return_type)
        length = _length(context, builder, items, values[0])
        iterator.items, iterator.left = values[0], cgutils.alloca_once_value(builder, length)
        return impl_ret_borrowed(context, builder, signature.return_type, iterator._getvalue())

    if not matches(items, Indexable | Range):
        return None
    read = context.resolve_value_type(item_at).get_call_type(context, (items, types.intp), {})
    return _ReversedType(items, read.return_type)(items), build


@lower_builtin("iternext", _ReversedType)  # type: ignore[untyped-decorator]
@iternext_impl(RefType.NEW)  # type: ignore[untyped-decorator]
def _next(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    (kind,), iterator = signature.args, context.make_helper(builder, signature.args[0], values[0])
    left = builder.load(iterator.left)
    index = builder.sub(left, left.type(1))
    # Compared without sign, -1 is beyond the end too. The list may have shrunk meanwhile.
    is_valid = builder.icmp_unsigned(
        "<", index, _length(context, builder, kind.items, iterator.items)
    )
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        read = kind.yield_type(kind.items, types.intp)
        result.yield_(context.compile_internal(builder, _item, read, [iterator.items, index]))
        builder.store(index, iterator.left)


def _item(items: Any, index: int) -> Any:
    return item_at(items, index)
