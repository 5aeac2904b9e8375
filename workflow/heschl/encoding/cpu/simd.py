"""A register of float32 numbers, as a numba type with arithmetic and `jnp.tanh`.

numba vectorises only innermost loops, and a matrix product must hold its sums in registers across
an outer one. Memory is reached through pointers, as arrays would be counted at each call.
"""

import hashlib
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax.numpy as jnp
from llvmlite import ir
from numba import extending, njit, types
from numba.core import cgutils, codegen
from numba.extending import models, overload, register_model

from heschl.encoding import cell

_FEATURES = codegen.get_host_cpu_features().split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(cell.__file__)]
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]

inlined: Any = njit(forceinline=True, error_model="numpy")
intrinsic: Any = extending.intrinsic  # whose annotations count the typing context as an argument


def kernel(function: Callable, signature: Any = None) -> Callable:
    """Compile and cache. numba would not notice a change in another file, so the name does."""
    function.__qualname__ += f"_{LANES}_{_DIGEST}"
    return njit(signature, cache=True, nogil=True, error_model="numpy")(function)


class Register(types.Type):
    pass


REGISTER, POINTER = Register("register"), types.CPointer(types.float32)
register_model(Register)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeat(builder: ir.IRBuilder, value: ir.Value, vector: ir.VectorType) -> ir.Value:
    first = builder.insert_element(vector(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _mask(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    counts = _repeat(builder, builder.trunc(count, _INT), _INTS)
    return builder.icmp_signed("<", _INTS(list(range(LANES))), counts)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [value.type for value in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """A number in every lane, or a register as it is."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        if value == REGISTER:
            return arguments[0]
        return _repeat(builder, context.cast(builder, arguments[0], value, types.float32), _FLOATS)

    return REGISTER(value), generate


@intrinsic
def pointer(typing: Any, array: Any) -> Any:
    """To the first number of a contiguous array, which the caller must keep alive."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        return context.make_array(array)(context, builder, arguments[0]).data

    return POINTER(array), generate


@intrinsic
def _moved(typing: Any, at: Any, by: Any) -> Any:
    return POINTER(at, types.intp), lambda _, builder, __, pair: builder.gep(pair[0], pair[1:])


@overload(operator.add, jit_options={"forceinline": True})
def _move(at: Any, by: Any) -> Any:
    def implementation(at: Any, by: Any) -> Any:
        return _moved(at, by)

    return implementation if at == POINTER else None


@intrinsic
def prefetch(typing: Any, at: Any) -> Any:
    """Start to bring a line into the cache. Any address is safe."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments[0], _INT(0), _INT(3), _INT(1))

    return types.void(POINTER), generate


@intrinsic
def load(typing: Any, at: Any, count: Any) -> Any:
    """The `count` numbers from `at`, or as many as fit, and then zeros."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        name, mask = f"llvm.masked.load.v{LANES}f32.p0", _mask(builder, arguments[1])
        return _call(builder, name, _FLOATS, arguments[0], _INT(4), mask, _FLOATS(None))

    return REGISTER(POINTER, types.intp), generate


@intrinsic
def store(typing: Any, at: Any, count: Any, value: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        at, count, value = arguments
        with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, part):
            with whole:  # masked stores are slow
                builder.store(value, builder.bitcast(at, _FLOATS.as_pointer()), 4)
            with part:
                name = f"llvm.masked.store.v{LANES}f32.p0"
                _call(builder, name, ir.VoidType(), value, at, _INT(4), _mask(builder, count))

    return types.void(POINTER, types.intp, REGISTER), generate


def _define(function: Callable, emit: Callable[..., ir.Value]) -> None:
    """Extend a function of two numbers to registers."""

    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return REGISTER(a, b), lambda context, builder, signature, pair: emit(builder, *pair)

    @overload(function, jit_options={"forceinline": True})
    def extended(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(spread(a), spread(b))

        return implementation if REGISTER in (a, b) else None


_FUSED = {"flags": ["contract"]}  # lets a product and a sum become one instruction
_define(operator.add, lambda build, a, b: build.fadd(a, b, **_FUSED))
_define(operator.sub, lambda build, a, b: build.fsub(a, b, **_FUSED))
_define(operator.mul, lambda build, a, b: build.fmul(a, b, **_FUSED))
_define(operator.truediv, lambda build, a, b: build.fdiv(a, b))
_define(min, lambda build, a, b: build.select(build.fcmp_ordered("<", b, a), b, a))
_define(max, lambda build, a, b: build.select(build.fcmp_ordered(">", b, a), b, a))


@overload(jnp.tanh, jit_options={"forceinline": True})
def _tanh(x: Any) -> Any:
    def ratio(x: Any) -> Any:
        """A minimax fit, within 4e-7 of tanh in float32. NaN stays NaN."""
        x = min(max(x, -8.5), 8.5)
        s = x * x
        above = 1 + s * (0.1341586 + s * (3.5370786e-3 + s * (2.1299385e-5 + s * 1.4333026e-8)))
        below = 1 + s * (0.46749187 + s * (0.026034491 + s * (3.3537726e-4 + s * 8.1718895e-7)))
        return x * above / below

    return ratio if x == REGISTER else None
