"""A hint for kernels that will soon read far away. Clear Numba's cache after editing this file."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wadai.core.kernels import intrinsic


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask the processor to bring `array[index]` into its cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, keep, as data

    return types.void(array, index), emit
