"""Vectors of 16 numbers for use inside kernels.

LLVM gives up on vectorising loops that touch many arrays or skip parts of them. These operations
say what is meant, and LLVM maps them to whatever registers the processor has. Arithmetic and
comparisons use Python's operators, and a scalar stands for 16 copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 16
_CACHE_LINE = 64
_AHEAD = 4096  # bytes; a page, where the hardware's own prefetcher stops

Lowered = tuple[Any, Callable[..., Any]]


def round_up(count: int) -> int:
    """Return the least multiple of the vector length that holds `count` numbers."""
    return -(-count // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that a vector does not straddle two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, raw.data, -raw.ctypes.data % _CACHE_LINE)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _coerce(context: Any, builder: Any, value: Any, source: Any, target: Vector) -> Any:
    """Repeat a scalar, or convert a vector's elements."""
    result = context.get_value_type(target)
    if not isinstance(source, Vector):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(ir.Constant(result, None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    if source == target:
        return value
    if source.dtype == types.boolean:
        to_float = isinstance(target.dtype, types.Float)
        return (builder.uitofp if to_float else builder.zext)(value, result)
    if isinstance(source.dtype, types.Integer):
        return builder.sitofp(value, result)
    return (builder.fpext if target.dtype == types.float64 else builder.fptrunc)(value, result)


def _address(context: Any, builder: Any, array: Any, index: Any, signature: Any) -> Any:
    array_type, index_type = signature.args[:2]
    view = context.make_array(array_type)(context, builder, array)
    parts = zip(cgutils.unpack_tuple(builder, index), index_type, strict=True)
    *rows, first = (context.cast(builder, part, kind, types.intp) for part, kind in parts)
    if context.enable_boundscheck:
        shape = cgutils.unpack_tuple(builder, view.shape)
        for column in (first, builder.add(first, first.type(LANES - 1))):
            for position, length in zip([*rows, column], shape, strict=True):
                cgutils.do_boundscheck(context, builder, position, length)
    pointer = cgutils.get_item_pointer(context, builder, array_type, view, [*rows, first])
    return builder.bitcast(pointer, context.get_value_type(Vector(array_type.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Lowered:
    """`load(a, (row, i))` is `a[row, i : i + 16]`, for a C-contiguous array."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, args[0], args[1], signature), align=1)

    return Vector(array.dtype)(array, index), lower


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Lowered:
    """`store(a, (row, i), v)` is `a[row, i : i + 16] = v`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _coerce(context, builder, args[2], value, Vector(array.dtype))
        builder.store(vector, _address(context, builder, args[0], args[1], signature), align=1)

    return types.none(array, index, value), lower


@intrinsic
def stream(_: Any, array: Any, index: Any) -> Lowered:
    """`load`, for an array that is read in order from main memory: it also fetches what follows."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, number = _address(context, builder, args[0], args[1], signature), ir.IntType(32)
        ahead = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [number(_AHEAD)])
        kind = ir.FunctionType(ir.VoidType(), [ahead.type, number, number, number])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [ahead, number(0), number(3), number(1)])  # read, keep, data
        return builder.load(address, align=1)

    return Vector(array.dtype)(array, index), lower


def _converter(dtype: Any) -> Any:
    def convert(_: Any, value: Any) -> Lowered:
        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return _coerce(context, builder, args[0], value, Vector(dtype))

        return Vector(dtype)(value), lower

    return intrinsic(convert)


singles = _converter(types.float32)
doubles = _converter(types.float64)


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Lowered:
    result = chosen if isinstance(chosen, Vector) else otherwise

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = _coerce(context, builder, args[1], chosen, result)
        second = _coerce(context, builder, args[2], otherwise, result)
        return builder.select(args[0], first, second)

    return result(condition, chosen, otherwise), lower


@intrinsic
def any_of(_: Any, condition: Any) -> Lowered:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(condition), lower


@intrinsic
def total(_: Any, vector: Any) -> Lowered:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, width = args[0], LANES // 2
        while width:
            rotation = [(lane + width) % LANES for lane in range(LANES)]
            order = ir.VectorType(ir.IntType(32), LANES)(rotation)
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, order))
            width //= 2
        return builder.extract_element(sums, ir.IntType(32)(0))

    return vector.dtype(vector), lower


@intrinsic
def swap_pairs(_: Any, vector: Any) -> Lowered:
    """Exchange each even lane with the next."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = ir.VectorType(ir.IntType(32), LANES)([lane ^ 1 for lane in range(LANES)])
        return builder.shuffle_vector(args[0], args[0], order)

    return vector(vector), lower


def _define(function: Any, emit: Callable[[Any, Any, Any], Any], is_test: bool = False) -> None:
    """Make a function of two arguments work on vectors, in the type of the first vector."""

    def common(left: Any, right: Any) -> Any:
        return left if isinstance(left, Vector) else right

    @type_callable(function)
    def _(context: Any) -> Callable[..., Any]:
        def result(left: Any, right: Any) -> Any:
            if not isinstance(common(left, right), Vector):
                return None
            return Vector(types.boolean) if is_test else common(left, right)

        return result

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    @lower_builtin(function, types.Number, Vector)
    def _(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, signature.args, strict=True)
        target = common(*signature.args)
        return emit(builder, *(_coerce(context, builder, *pair, target) for pair in pairs))


def _arithmetic(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"])


def _comparison(symbol: str) -> Callable[[Any, Any, Any], Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        is_integer = isinstance(a.type.element, ir.IntType)
        return (builder.icmp_signed if is_integer else builder.fcmp_ordered)(symbol, a, b)

    return emit


def _extreme(symbol: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(_comparison(symbol)(builder, a, b), a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _arithmetic(_instruction))
    _define(getattr(operator, f"i{_name}"), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "gt": ">", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_symbol), is_test=True)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
