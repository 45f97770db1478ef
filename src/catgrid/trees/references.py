"""How kernels reach a workspace: by its address, and with indices that never wrap around."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
)


class Plain(types.Array):
    """A workspace's array, which takes a number from 0 for each axis and so compiles sooner."""


register_model(Plain)(models.ArrayModel)


def address_in(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    fields, (array, index) = context.data_model_manager[kinds[0]], values[:2]
    several = isinstance(kinds[1], types.BaseTuple)
    given = (cgutils.unpack_tuple(builder, index), kinds[1]) if several else ([index], [kinds[1]])
    offset, *others = (
        context.cast(builder, *pair, types.intp) for pair in zip(*given, strict=True)
    )
    assert len(others) + 1 == kinds[0].ndim
    for axis, other in enumerate(others, 1):
        length = builder.extract_value(fields.get(builder, array, "shape"), axis)
        offset = builder.add(builder.mul(offset, length), other)
    return builder.gep(fields.get(builder, array, "data"), [offset])


@lower_builtin(operator.getitem, Plain, types.Integer)
@lower_builtin(operator.getitem, Plain, types.BaseTuple)
def get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address = address_in(context, builder, signature.args, values)
    return context.unpack_value(builder, signature.return_type, address)


@lower_builtin(operator.setitem, Plain, types.Integer, types.Any)
@lower_builtin(operator.setitem, Plain, types.BaseTuple, types.Any)
def set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    dtype, address = signature.args[0].dtype, address_in(context, builder, signature.args, values)
    value = context.cast(builder, values[2], signature.args[2], dtype)
    context.pack_value(builder, dtype, value, address)


class Reference(types.Type):
    """The address of a named tuple. By value, each call would copy every array's descriptor."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"Reference({target.instance_class.__name__})")

    @property
    def key(self) -> Any:
        return self.target


@register_model(Reference)
class ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


@infer_getattr
class ReferenceFields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        field = kind.target[kind.target.fields.index(name)]
        if not isinstance(field, types.Array):
            return field
        assert field.layout == "C"
        return Plain(field.dtype, field.ndim, "C", name=f"Plain({field})")


@lower_getattr_generic(Reference)
def load_field(context: Any, builder: Any, kind: Reference, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, kind.target.fields.index(name)))


@intrinsic
def by_reference(_: Any, fields: Any) -> Any:
    """Valid until the calling kernel returns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return Reference(fields)(fields), emit
