"""How kernels are compiled, and how they reach SciPy's BLAS and LAPACK."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils, event, types
from numba.extending import get_cython_function_address, intrinsic

Kernel = Callable[..., Any]

_jit: Any = numba.njit
# The compiler may reorder sums and fuse them with products, which lets it use vector instructions.
# It may not assume that values are finite, and division by zero gives inf or NaN, as in NumPy.
_compile = partial(
    _jit, fastmath={"reassoc", "contract"}, error_model="numpy", no_cfunc_wrapper=True
)


def helper(function: Kernel) -> Kernel:
    """Compile a function that only kernels call, and that allocates nothing.

    It is compiled without reference counts, so that taking a row of an array costs nothing.

    It is always inlined. Otherwise a process could hold several copies of it, optimised apart, and
    the last bits of a result would depend on which kernels had been compiled and which loaded.
    """
    return _compile(function, no_cpython_wrapper=True, _nrt=False, forceinline=True)


def kernel(function: Kernel) -> Kernel:
    """Compile a function on its first call, and keep the result on disk if that is possible."""
    try:
        return _compile(function, cache=True, nogil=True)
    except RuntimeError:  # numba raises this if no cache folder is writable.
        return _compile(function, nogil=True)


@cache
def _announce() -> None:
    print("simstudy: compiling kernels, once; this can take up to a minute.", file=sys.stderr)


class _Announcer(event.Listener):
    """Explains the pause, once per process, when numba starts to compile one of our kernels."""

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce()

    def on_end(self, event: Any) -> None:
        pass


def _link_routines() -> None:
    """Make each of SciPy's routines that the kernels use known to the linker as simstudy_NAME."""
    routines = {
        "blas": ("dgemm", "dgemv", "dsyrk", "dtrsv"),
        "lapack": ("dgeqrt", "dorm2r", "dormqr", "dpotrf", "dsytrd"),
    }
    for library, names in routines.items():
        for name in names:
            address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
            binding.add_symbol(f"simstudy_{name}", address)


event.register("numba:compile", _Announcer())
_link_routines()


def _fortran(typing_context: Any, name: Any, arguments: Any) -> Any:
    """`fortran("dgemm", (...))` calls a routine, passing each argument by reference.

    The arguments are those of the routine's own documentation, in order. An array is passed as the
    address of its first element, a float as a double, and an integer or a letter's code as an
    int32. Linking by name, not by address, is what lets numba cache the caller.
    """
    if not isinstance(name, types.StringLiteral):
        return None  # This tells numba that the call does not match.

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = []
        for kind, value in zip(arguments, cgutils.unpack_tuple(builder, values[1])):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                as_c = types.float64 if isinstance(kind, types.Float) else types.int32
                pointer = cgutils.alloca_once_value(
                    builder, context.cast(builder, value, kind, as_c)
                )
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        prototype = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        symbol = f"simstudy_{name.literal_value}"
        builder.call(cgutils.get_or_insert_function(builder.module, prototype, symbol), pointers)

    return types.void(name, arguments), generate


fortran: Any = intrinsic(prefer_literal=True)(_fortran)
